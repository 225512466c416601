use std::collections::BTreeSet;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::NamedTempFile;
use ureq::http::{HeaderMap, Request};

use super::in_process::Running;
use super::{present, specification};

pub const REQUESTS: &str = "/v1/unlearning-requests";
pub const PATIENCE: Duration = Duration::from_secs(240);

/// A running server or worker.
pub struct Server {
    pub url: String,
    agent: ureq::Agent,
    host: Option<Host>,
}

enum Host {
    /// Dropping the server drains it.
    Thread(Running),
    /// Dropping the server is `kill -9`.
    Process { child: Child, log: NamedTempFile, _output: BufReader<ChildStdout> },
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: String,
}

impl Answer {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }

    #[track_caller]
    pub fn expect(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.body);
        self.json()
    }

    #[track_caller]
    pub fn expect_problem(&self, status: u16, code: &str, cause: &str) {
        let problem = self.expect(status);
        assert_eq!(self.headers["content-type"], "application/problem+json");
        assert_eq!(problem["code"], code, "{problem}");
        assert!(problem["detail"].as_str().unwrap().contains(cause), "{problem} does not mention {cause}");
    }
}

/// Asks again until `holds`.
#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !holds() {
        assert!(Instant::now() < deadline, "it never came to that");
    }
}

pub fn path_of(request: &Value) -> String {
    format!("{REQUESTS}/{}", request["id"].as_str().unwrap())
}

pub fn rollout_path(rollout: &Value) -> String {
    format!("/v1/rollouts/{}", rollout["id"].as_str().unwrap())
}

pub fn item_ids(list: &Value) -> Vec<String> {
    list["items"].as_array().unwrap().iter().map(|one| one["item_id"].as_str().unwrap().into()).collect()
}

/// It uses no proxy, and takes any status for an answer.
pub fn client() -> ureq::Agent {
    ureq::Agent::config_builder().http_status_as_error(false).proxy(None).timeout_global(Some(PATIENCE)).build().into()
}

impl Server {
    /// Returns once the server has printed its first line, which it does when it is ready.
    pub fn start(line: &str, folder: &Path) -> Self {
        let (running, printed) = Running::start(line, folder);
        let Ok(line) = printed.recv() else { panic!("it did not start: {:?}", running.finish()) };
        Self::announced_by(&line, Host::Thread(running))
    }

    /// The same in a process of its own.
    pub fn spawn(mut command: Command) -> Self {
        let log = NamedTempFile::new().unwrap();
        command.env("RECUSE_LISTEN", "127.0.0.1:0").stdout(Stdio::piped()).stderr(log.reopen().unwrap());
        let mut child = command.spawn().unwrap();
        let mut output = BufReader::new(child.stdout.take().unwrap());
        let mut line = String::new();
        output.read_line(&mut line).unwrap();

        let server = Self::announced_by(&line, Host::Process { child, log, _output: output });
        assert!(!line.is_empty(), "it did not start: {}", server.log());
        server
    }

    fn announced_by(line: &str, host: Host) -> Self {
        Self { url: line.trim().trim_start_matches("Listening on ").into(), agent: client(), host: Some(host) }
    }

    pub fn log(&self) -> String {
        let Some(Host::Process { log, .. }) = &self.host else { panic!("only a spawned server has a log") };
        std::fs::read_to_string(log).unwrap()
    }

    fn child(&mut self) -> &mut Child {
        let Some(Host::Process { child, .. }) = &mut self.host else { panic!("only a spawned server has a process") };
        child
    }

    pub fn process_id(&mut self) -> u32 {
        self.child().id()
    }

    /// Sends SIGTERM.
    pub fn signal(process_id: u32) {
        assert!(Command::new("sh").args(["-c", &format!("kill {process_id}")]).status().unwrap().success());
    }

    /// Sends SIGTERM and waits for the end.
    pub fn terminate(&mut self) -> ExitStatus {
        Self::signal(self.process_id());
        self.child().wait().unwrap()
    }

    /// Every answer is also checked against `openapi.yaml`.
    pub fn send(&self, method: &str, path: &str, headers: &[(&str, &str)], body: &str) -> Answer {
        self.send_bytes(method, path, headers, body.as_bytes())
    }

    pub fn send_bytes(&self, method: &str, path: &str, headers: &[(&str, &str)], body: &[u8]) -> Answer {
        let request = Request::builder().method(method).uri(format!("{}{path}", self.url));
        let request = headers.iter().fold(request, |request, &(name, value)| request.header(name, value));
        let (head, mut body) = self.agent.run(request.body(body).unwrap()).unwrap().into_parts();
        let answer =
            Answer { status: head.status.as_u16(), headers: head.headers, body: body.read_to_string().unwrap() };
        specification::check(method, path, &answer);
        answer
    }

    pub fn get(&self, path: &str) -> Answer {
        self.send("GET", path, &[], "")
    }

    pub fn post(&self, path: &str, body: &Value) -> Answer {
        self.send("POST", path, &[("content-type", "application/json")], &body.to_string())
    }

    pub fn put(&self, path: &str, body: &Value) -> Answer {
        self.send("PUT", path, &[("content-type", "application/json")], &body.to_string())
    }

    #[track_caller]
    pub fn interact(&self, user: &str, items: &[impl AsRef<str>]) {
        let interactions: Value = items.iter().map(|item| json!({"user_id": user, "item_id": item.as_ref()})).collect();
        self.post("/v1/interactions", &json!({"interactions": interactions})).expect(200);
    }

    pub fn merge(&self, visitor: &str, user: &str) -> Answer {
        self.post(&format!("/v1/users/{user}/merge"), &json!({"from": visitor}))
    }

    #[track_caller]
    pub fn tally(&self) {
        self.post("/v1/tallies", &json!({})).expect(200);
    }

    #[track_caller]
    pub fn set_profiling(&self, user: &str, enabled: bool) {
        self.put(&format!("/v1/users/{user}/profiling"), &json!({"enabled": enabled})).expect(200);
    }

    #[track_caller]
    pub fn disclose(&self, user: &str) -> Value {
        self.post(&format!("/v1/users/{user}/disclosure"), &json!({})).expect(200)
    }

    /// The ids in a user's list.
    #[track_caller]
    pub fn items(&self, user: &str, query: &str) -> Vec<String> {
        item_ids(&self.get(&format!("/v1/users/{user}/recommendations?{query}")).expect(200))
    }

    /// The items that no list holds for this user, unless it asks for the seen ones.
    pub fn left_out(&self, user: &str) -> BTreeSet<String> {
        let [listed, all] =
            ["k=10000", "k=10000&include_seen=true"].map(|query| BTreeSet::from_iter(self.items(user, query)));
        &all - &listed
    }

    #[track_caller]
    pub fn vector(&self, user: &str) -> Value {
        present(&self.embedding(user).expect(200)["vector"])
    }

    pub fn delete(&self, path: &str) -> Answer {
        self.send("DELETE", path, &[], "")
    }

    /// The value of one series of `/metrics`.
    #[track_caller]
    pub fn metric(&self, series: &str) -> f64 {
        let text = self.get("/metrics").body;
        let value = text.lines().find_map(|line| line.strip_prefix(series)?.strip_prefix(' '));
        value.unwrap_or_else(|| panic!("{series} is not in {text}")).parse().unwrap()
    }

    /// Files a request and waits until it is active or has failed.
    #[track_caller]
    pub fn settle(&self, request: &Value) -> Value {
        self.post(&format!("{REQUESTS}?wait=200"), request).expect(201)
    }

    #[track_caller]
    pub fn unlearn(&self, request: &Value) -> Value {
        let record = self.settle(request);
        assert_eq!(record["status"], "active", "{}", record["error"]);
        record
    }

    #[track_caller]
    pub fn withdraw(&self, request: &Value) {
        assert_eq!(self.delete(&path_of(request)).expect(200)["status"], "withdrawn");
    }

    /// Also waits for the erasers of the sets that are left.
    #[track_caller]
    pub fn withdraw_and_wait(&self, request: &Value) {
        let record = self.delete(&format!("{}?wait=200", path_of(request))).expect(200);
        assert_eq!((&record["status"], &record["warnings"]), (&json!("withdrawn"), &json!([])));
    }

    /// Trains a replacement module and returns its version.
    #[track_caller]
    pub fn replace(&self, module: &Value) -> i64 {
        let job = self.post("/v1/modules?wait=200", module).expect(201);
        assert_eq!(job["status"], "succeeded", "{}", job["error"]);
        job["module_version"].as_i64().unwrap()
    }

    /// Starts a rollout, and waits until it is running.
    #[track_caller]
    pub fn roll_out(&self, rollout: &Value) -> Value {
        let record = self.post("/v1/rollouts?wait=200", rollout).expect(201);
        assert_eq!(record["status"], "running", "{}", record["error"]);
        record
    }

    pub fn activate(&self, what: &str, version: i64) -> Answer {
        self.post(&format!("/v1/{what}/{version}/activate?wait=200"), &json!({}))
    }

    pub fn list(&self, user: &str) -> Value {
        self.get(&format!("/v1/users/{user}/recommendations")).expect(200)
    }

    pub fn embedding(&self, user: &str) -> Answer {
        self.get(&format!("/v1/users/{user}/embedding"))
    }

    /// The attributes that a user's list says are erased.
    pub fn erased(&self, user: &str) -> Vec<String> {
        self.list(user)["erased"]
            .as_array()
            .unwrap()
            .iter()
            .map(|one| one["attribute"].as_str().unwrap().into())
            .collect()
    }

    /// The very bytes of a user's list and vector.
    pub fn bytes(&self, user: &str) -> [String; 2] {
        [self.get(&format!("/v1/users/{user}/recommendations")).body, self.embedding(user).body]
    }

    /// The same for users 1 to 20.
    pub fn sample(&self) -> Vec<[String; 2]> {
        (1..=20).map(|user| self.bytes(&user.to_string())).collect()
    }

    /// Asks again until the request has the status.
    pub fn await_status(&self, request: &Value, status: &str) {
        let deadline = Instant::now() + PATIENCE;
        loop {
            let record = self.get(&format!("{}?wait=0.02", path_of(request))).expect(200);
            if record["status"] == status {
                return;
            }
            let pending = record["status"] == "queued" || record["status"] == "training";
            assert!(pending && Instant::now() < deadline, "it never became {status}: {record}");
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        match self.host.take() {
            Some(Host::Thread(running)) => {
                let outcome = running.finish();
                assert!(outcome.is_ok() || std::thread::panicking(), "{outcome:?}");
            }
            Some(Host::Process { mut child, log, .. }) => {
                // It may have ended already.
                let _ = child.kill();
                let _ = child.wait();
                if std::thread::panicking() {
                    eprintln!("{}", std::fs::read_to_string(log).unwrap());
                }
            }
            None => {}
        }
    }
}
