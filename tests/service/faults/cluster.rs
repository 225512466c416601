//! Two replicas and two workers on one PostgreSQL, and the ways in which they fail.
//!
//! Model 1 is `mf`, which keeps its vectors. Model 2, which is served first, is `recency`, the default for data with times.
//! Model 3 is another `mf`, which is rolled out.

use std::sync::{Arc, RwLock};
use std::time::Instant;

use serde_json::Value;
use ureq::http::Request;

use crate::support::{Deployment, FragileDatabase, PATIENCE, Relay, Server, client};

/// An address of their own, so that a reader cannot reach another test's server on a port that was given up.
const REPLICA: &str = "serve --no-jobs --user-cache 2 --listen 127.0.0.2:0";

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    KillWorker,
    KillReplica,
    CutConnections,
    CrashPostgres,
    SwallowConnections,
    /// The second replica reaches only a standby, until the next `heal`.
    StaleDns,
}

impl Fault {
    pub const ALL: [Self; 6] = [
        Self::KillWorker,
        Self::SwallowConnections,
        Self::KillReplica,
        Self::CutConnections,
        Self::StaleDns,
        Self::CrashPostgres,
    ];
}

pub struct Cluster {
    pub replicas: Replicas,
    /// The replicas, then the workers.
    processes: [Option<Server>; 4],
    pub recuse: Deployment,
    /// That of the second replica, and that of the other processes.
    relays: [Relay; 2],
    standby: String,
    is_misled: bool,
    database: FragileDatabase,
}

impl Cluster {
    pub fn start() -> Self {
        let mut database = FragileDatabase::start();
        let relays = [database.relay(), database.relay()];
        let recuse = Deployment::at(relays[1].url.clone());
        let recuse = recuse.small("train --model mf");
        recuse.run("train --model recency");
        recuse.run("train --model mf --seed 1 --no-activate");
        let replicas = Replicas { urls: Arc::default(), client: client() };
        let standby = database.start_standby();
        let mut cluster =
            Self { replicas, processes: Default::default(), recuse, relays, standby, is_misled: false, database };
        (0..4).for_each(|process| cluster.restart(process));
        cluster
    }

    fn restart(&mut self, process: usize) {
        self.processes[process] = None;
        let line = format!(
            "{} --database-url {}",
            if process < 2 { REPLICA } else { "worker" },
            self.relays[usize::from(process != 1)].url
        );
        let started = self.processes[process].insert(self.recuse.spawn(&line));
        if let Some(url) = self.replicas.urls.write().unwrap().get_mut(process) {
            url.clone_from(&started.url);
        }
    }

    /// Returns when a process that was killed has been started again.
    pub fn suffer(&mut self, fault: Fault, which: usize) {
        match fault {
            Fault::KillReplica => self.restart(which),
            Fault::KillWorker => self.restart(2 + which),
            Fault::CutConnections => self.relays.iter().for_each(Relay::cut_connections),
            Fault::CrashPostgres => ["crash", "start"].into_iter().for_each(|order| drop(self.database.obey(order))),
            Fault::SwallowConnections => self.relays.iter().for_each(Relay::swallow_connections),
            Fault::StaleDns => {
                self.relays[0].lead_to(Some(&self.standby));
                self.is_misled = true;
            }
        }
    }

    pub fn heal(&mut self) {
        if std::mem::take(&mut self.is_misled) {
            self.relays[0].lead_to(Some(&self.database.address));
        }
    }
}

#[derive(Clone)]
pub struct Replicas {
    urls: Arc<RwLock<[String; 2]>>,
    client: ureq::Agent,
}

impl Replicas {
    /// `None` if the replica or its database is down, a vector is for the other model, a module is awaited, or a rollout is open. Any other refusal fails the test.
    pub fn attempt(&self, replica: usize, method: &str, path: &str, key: u64, body: &Value) -> Option<Value> {
        let url = format!("{}{path}", self.urls.read().unwrap()[replica]);
        let request = Request::builder().method(method).uri(url).header("content-type", "application/json");
        let body = if ["POST", "PUT"].contains(&method) { body.to_string() } else { String::new() };
        let mut answer = self.client.run(request.header("idempotency-key", key).body(body).unwrap()).ok()?;
        let content: Value = serde_json::from_str(&answer.body_mut().read_to_string().ok()?).unwrap();
        assert!(
            answer.status().is_success()
                || ["unavailable", "wrong_model", "erasure_pending", "rollout_under_way"]
                    .iter()
                    .any(|&code| content["code"] == code),
            "{method} {path}: {content}"
        );
        answer.status().is_success().then_some(content)
    }

    /// Tries the replicas in turn until one acknowledges, as a client would.
    pub fn insist(&self, first: usize, method: &str, path: &str, key: u64, body: Value) -> Value {
        let deadline = Instant::now() + PATIENCE;
        let turns = (first..).take_while(|_| Instant::now() < deadline);
        turns
            .filter_map(|turn| self.attempt(turn % 2, method, path, key, &body))
            .next()
            .expect("a replica answers in the end")
    }
}
