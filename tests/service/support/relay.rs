//! Stands between the service and PostgreSQL, and fails as networks and proxies do.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

pub struct Relay {
    /// The database's, through the relay.
    pub url: String,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    /// Where new connections go. With `None` they are accepted, and never answered.
    server: Option<String>,
    links: Vec<Arc<Link>>,
    /// The next connection on which the service sends this text goes silent, before the server gets it.
    trigger: Option<&'static str>,
}

struct Link {
    /// The service's end, then the server's.
    ends: Vec<TcpStream>,
    is_silent: AtomicBool,
}

impl Relay {
    /// `login` is a URL up to its `@`, and `server` an address.
    pub fn start(login: &str, server: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("{login}@{}/postgres?sslmode=disable", listener.local_addr().unwrap());
        let state = Arc::new(Mutex::new(State { server: Some(server.into()), ..State::default() }));
        let shared = state.clone();
        std::thread::spawn(move || listener.incoming().flatten().for_each(|client| link(client, &shared)));
        Self { url, state }
    }

    /// As after a change in the DNS: the open connections end, and new ones go to `server`.
    pub fn lead_to(&self, server: Option<&str>) {
        self.state.lock().unwrap().server = server.map(Into::into);
        self.cut_connections();
    }

    pub fn cut_connections(&self) {
        self.state.lock().unwrap().links.drain(..).for_each(|link| link.close());
    }

    /// The open connections pass nothing on any more, not even their end. New ones work.
    pub fn swallow_connections(&self) {
        self.state.lock().unwrap().links.iter().for_each(|link| link.is_silent.store(true, Ordering::SeqCst));
    }

    pub fn swallow_at(&self, text: &'static str) {
        self.state.lock().unwrap().trigger = Some(text);
    }

    pub fn has_swallowed(&self) -> bool {
        self.state.lock().unwrap().trigger.is_none()
    }
}

impl Link {
    fn close(&self) {
        // Most have been closed already.
        self.ends.iter().for_each(|end| drop(end.shutdown(Shutdown::Both)));
    }
}

fn link(client: TcpStream, state: &Arc<Mutex<State>>) {
    let server = state.lock().unwrap().server.clone();
    let Ok(server) = server.map(TcpStream::connect).transpose() else { return };
    let link = Arc::new(Link { ends: [client].into_iter().chain(server).collect(), is_silent: false.into() });
    state.lock().unwrap().links.push(link.clone());
    for from in (0..2).filter(|_| link.ends.len() == 2) {
        let link = link.clone();
        let state = state.clone();
        std::thread::spawn(move || pass_on(&link, from, &state));
    }
}

fn pass_on(link: &Link, from: usize, state: &Mutex<State>) {
    let mut source = &link.ends[from];
    let mut target = &link.ends[1 - from];
    let _ = target.set_nodelay(true);
    let mut buffer = vec![0; 1 << 16];
    while let Ok(count @ 1..) = source.read(&mut buffer) {
        let is_sent = |text: &mut &str| from == 0 && String::from_utf8_lossy(&buffer[..count]).contains(*text);
        if state.lock().unwrap().trigger.take_if(is_sent).is_some() {
            link.is_silent.store(true, Ordering::SeqCst);
        }
        if !link.is_silent.load(Ordering::SeqCst) && target.write_all(&buffer[..count]).is_err() {
            break;
        }
    }
    if !link.is_silent.load(Ordering::SeqCst) {
        link.close();
    }
}
