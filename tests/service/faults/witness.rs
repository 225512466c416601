//! Reads without pause, and holds each answer against the requests that were active all through it.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Condvar, Mutex};

use serde_json::{Value, json};

use super::cluster::Replicas;
use crate::support::{PATIENCE, present};

pub const USERS: [&str; 5] = ["1", "2", "3", "4", "5"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Route {
    Embedding,
    List,
    /// With a vector for this model version.
    Erase(i64),
}

impl Route {
    /// The answer, with what was served in `content`. `None` if no vector was used.
    fn ask(self, replicas: &Replicas, replica: usize, user: &str) -> Option<Value> {
        let get = |route: &str| replicas.attempt(replica, "GET", &format!("/v1/users/{user}/{route}"), 0, &Value::Null);
        let (mut answer, field) = match self {
            Self::Embedding => (get("embedding")?, "vector"),
            Self::List => (get("recommendations?include_seen=true").filter(|list| list["source"] == "model")?, "items"),
            Self::Erase(version) => {
                let vector = vec![version; if version == 1 { 32 } else { 64 }];
                let body = json!({"model_version": version, "rows": [{"user_id": user, "vector": vector}]});
                let mut row = replicas.attempt(replica, "POST", "/v1/erase", 0, &body)?["results"][0].take();
                row["model_version"] = version.into();
                (Some(row).filter(|row| !row["vector"].is_null())?, "vector")
            }
        };
        answer["content"] = present(&answer[field]);
        Some(answer)
    }
}

#[derive(Default)]
pub struct Witness {
    seen: Mutex<Seen>,
    progress: Condvar,
}

#[derive(Default)]
struct Seen {
    /// By id: they have read `active`, and their withdrawal has not been sent.
    active: HashMap<Value, Value>,
    /// For each user, the content of an answer and the versions that it named; and the other way round.
    versions_of: HashMap<(&'static str, Value), Value>,
    content_of: HashMap<(&'static str, Route, Value), Value>,
    reads: [usize; 2],
    covered: usize,
    covered_sent: usize,
    /// Answers from the model that is rolled out.
    treated: usize,
    degraded: usize,
    breaches: Vec<String>,
}

impl Witness {
    pub fn saw(&self, request: Value) {
        if request["status"] == "active" {
            self.seen.lock().unwrap().active.insert(present(&request["id"]), request);
        }
    }

    pub fn about_to_withdraw(&self, request: &Value) {
        self.seen.lock().unwrap().active.remove(&request["id"]);
    }

    pub fn read(&self, replicas: &Replicas, replica: usize, stop: &AtomicBool) {
        let routes = [Route::Embedding, Route::List, Route::Erase(1), Route::Erase(2)];
        for (user, route) in itertools::iproduct!(USERS, routes).cycle().take_while(|_| !stop.load(Ordering::Relaxed)) {
            let before = self.seen.lock().unwrap().active.clone();
            let answer = route.ask(replicas, replica, user);
            let mut seen = self.seen.lock().unwrap();
            match (answer, route) {
                (Some(answer), _) => seen.judge(user, route, &answer, &before),
                (None, Route::Erase(_)) => {}
                (None, _) => seen.degraded += 1,
            }
            seen.reads[replica] += 1;
            self.progress.notify_all();
        }
    }

    /// Until each replica has been asked about every user.
    pub fn await_reads(&self) {
        let seen = self.seen.lock().unwrap();
        let wanted = seen.reads.map(|reads| reads + 4 * USERS.len());
        let behind = |seen: &mut Seen| seen.reads.iter().zip(wanted).any(|(&reads, wanted)| reads < wanted);
        let (seen, waited) = self.progress.wait_timeout_while(seen, PATIENCE, behind).unwrap();
        let breach = seen.breaches.first().cloned();
        drop(seen);
        assert!(!waited.timed_out(), "a reader has stopped");
        assert_eq!(breach, None);
    }

    pub fn verdict(&self) -> String {
        let Seen { reads, covered, covered_sent, treated, degraded, breaches, .. } = &*self.seen.lock().unwrap();
        assert!(
            breaches.is_empty() && *covered > 100 && *covered_sent > 30 && *treated > 0 && *degraded > 0,
            "{breaches:?}, {covered} covered, {treated} treated, {degraded} degraded"
        );
        format!(
            "{} reads, {covered} checks of a covered user ({covered_sent} on /v1/erase), {treated} in a rollout, {degraded} reads refused or popular",
            reads[0] + reads[1]
        )
    }
}

impl Seen {
    fn judge(&mut self, user: &'static str, route: Route, answer: &Value, before: &HashMap<Value, Value>) {
        self.treated += usize::from(answer["model_version"] == 3);
        let lists = |request: &Value| request["users"].as_array().is_none_or(|users| users.contains(&json!(user)));
        for request in before.values().filter(|request| lists(request) && self.active.contains_key(&request["id"])) {
            self.covered += 1;
            self.covered_sent += usize::from(matches!(route, Route::Erase(_)));
            let attribute = present(&request["attribute"]);
            if answer["erased"].as_array().unwrap().iter().all(|one| one["attribute"] != attribute) {
                self.breaches.push(format!(
                    "user {user} was served without {attribute} after request {} was active",
                    request["id"]
                ));
            }
        }
        // Saying "erased" is not enough. The same modules always give the same content, and other attributes never do.
        let attributes: Value =
            answer["erased"].as_array().unwrap().iter().map(|one| one["attribute"].clone()).collect();
        let versions = json!([present(&answer["model_version"]), attributes]);
        let modules = json!([answer["model_version"], answer["erased"]]);
        let content = &answer["content"];
        let named = self.versions_of.entry((user, content.clone())).or_insert(versions.clone());
        if *named != versions || self.content_of.entry((user, route, modules)).or_insert(content.clone()) != content {
            self.breaches
                .push(format!("user {user}'s {route:?} under {versions} is not what it was, or is that of {named}"));
        }
    }
}
