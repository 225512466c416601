//! A PostgreSQL of a test's own, behind a relay, so that it can be crashed and its connections cut.

use std::io::{BufRead, BufReader, Lines, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::{Arc, Mutex, RwLock};

pub struct FragileDatabase {
    /// Through the relay.
    pub url: String,
    control: Child,
    replies: Lines<BufReader<ChildStdout>>,
    connections: Arc<Mutex<Vec<TcpStream>>>,
    /// While it is locked for writing, the relay passes nothing on, as if the server had frozen.
    pub flow: Arc<RwLock<()>>,
}

impl FragileDatabase {
    pub fn start() -> Self {
        let mut command = Command::new(std::env::var("RECUSE_TEST_PYTHON").expect("`make test` sets this"));
        command.args([concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/with_postgres.py"), "--control"]);
        let mut control = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut replies = BufReader::new(control.stdout.take().unwrap()).lines();
        let direct = replies.next().unwrap().unwrap();
        let (login, server) = direct.split_once('@').map(|(login, server)| (login, server.to_owned())).unwrap();

        let (relay, connections) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::<Mutex<Vec<_>>>::default());
        let (url, open) =
            (format!("{login}@{}/postgres?sslmode=disable", relay.local_addr().unwrap()), connections.clone());
        let flow = Arc::<RwLock<()>>::default();
        let relayed = flow.clone();
        std::thread::spawn(move || {
            for (client, server) in
                relay.incoming().flatten().filter_map(|client| Some((client, TcpStream::connect(&server).ok()?)))
            {
                let [near, far] = [&client, &server].map(|stream| stream.try_clone().unwrap());
                open.lock().unwrap().push(client.try_clone().unwrap());
                for (mut from, mut to) in [(client, far), (server, near)] {
                    let flow = relayed.clone();
                    std::thread::spawn(move || {
                        let mut buffer = [0; 1 << 16];
                        let _ = to.set_nodelay(true);
                        while let Ok(count @ 1..) = from.read(&mut buffer) {
                            drop(flow.read());
                            if to.write_all(&buffer[..count]).is_err() {
                                break;
                            }
                        }
                        // However it ends, the other side must notice.
                        let _ = to.shutdown(Shutdown::Both);
                    });
                }
            }
        });
        Self { url, control, replies, connections, flow }
    }

    /// `crash` or `start`. Returns when it is done.
    pub fn obey(&mut self, order: &str) {
        writeln!(self.control.stdin.as_mut().unwrap(), "{order}").unwrap();
        assert_eq!(self.replies.next().unwrap().unwrap(), "done");
    }

    pub fn cut_connections(&self) {
        // Most have been closed already.
        self.connections.lock().unwrap().drain(..).for_each(|stream| drop(stream.shutdown(Shutdown::Both)));
    }
}

impl Drop for FragileDatabase {
    fn drop(&mut self) {
        // Waiting closes its input, which makes it stop the server.
        let _ = self.control.wait();
    }
}
