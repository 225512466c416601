//! A PostgreSQL of a test's own, which can be crashed, and can have a standby.

use std::io::{BufRead, BufReader, Lines, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use super::relay::Relay;

pub struct FragileDatabase {
    pub address: String,
    /// Its URL up to the `@`.
    login: String,
    control: Child,
    replies: Lines<BufReader<ChildStdout>>,
}

impl FragileDatabase {
    pub fn start() -> Self {
        let mut command = Command::new(std::env::var("RECUSE_TEST_PYTHON").expect("`make test` sets this"));
        command.args([concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/with_postgres.py"), "--control"]);
        let mut control = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut replies = BufReader::new(control.stdout.take().unwrap()).lines();
        let url = replies.next().unwrap().unwrap();
        let (login, address) = url.split_once('@').unwrap();
        Self { address: address.into(), login: login.into(), control, replies }
    }

    pub fn relay(&self) -> Relay {
        Relay::start(&self.login, &self.address)
    }

    /// `crash` or `start`. Returns when it is done.
    pub fn obey(&mut self, order: &str) -> String {
        writeln!(self.control.stdin.as_mut().unwrap(), "{order}").unwrap();
        self.replies.next().unwrap().unwrap()
    }

    /// Returns the address of a real standby, which stays at the present state.
    pub fn start_standby(&mut self) -> String {
        format!("127.0.0.1:{}", self.obey("standby"))
    }
}

impl Drop for FragileDatabase {
    fn drop(&mut self) {
        // Waiting closes its input, which makes it stop the server.
        let _ = self.control.wait();
    }
}
