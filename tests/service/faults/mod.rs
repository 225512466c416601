//! Random changes under continuous reads, while replicas, workers, connections and PostgreSQL fail.
//! Most users are in a rollout of another model for most of the time.
//!
//! `RECUSE_FAULT_STEPS` sets how many changes are made, and `RECUSE_FAULT_SEED` which.

mod cluster;
mod outages;
mod witness;

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use cluster::{Cluster, Fault, Replicas};
use itertools::Itertools;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};
use witness::{USERS, Witness};

use crate::support::{PATIENCE, REQUESTS, item_ids, path_of, rollout_path};

const SOURCE: &str = "/v1/objections/desk";

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().unwrap())
}

/// Why a sound job may be given up here: the faults hit it at every attempt, or other changes overtook every build.
const CAUSES_TO_GIVE_UP: [&str; 2] = [
    "3 workers stopped, or lost the database, while they ran this job",
    "what is in force changed during each of 8 attempts; try again",
];

fn was_given_up(record: &Value) -> bool {
    let error = &record["error"];
    record["status"] == "failed"
        && error["code"] == "training_failed"
        && CAUSES_TO_GIVE_UP.iter().any(|cause| error["detail"] == *cause)
}

/// What the service has acknowledged.
#[derive(Default)]
struct Ledger {
    open: Vec<Value>,
    withdrawn: Vec<Value>,
    jobs: Vec<Value>,
    interactions: Vec<(String, String)>,
    /// The ids of the people who were deleted.
    deleted: Vec<String>,
    /// The last sync's objections to `gender`, each in the form of an active request.
    synced: Vec<Value>,
}

impl Ledger {
    fn change(&mut self, step: u64, random: &mut ChaCha8Rng, replicas: &Replicas, witness: &Witness) -> &'static str {
        let first = random.random_range(0..2);
        let call = |method, path: &str, body| replicas.insist(first, method, path, step, body);
        // Few requests at a time, so that a user's coverage keeps coming and going.
        match step % 10 {
            7 => {
                let version = step / 10 % 2 + 1;
                self.jobs.push(call("POST", &format!("/v1/models/{version}/activate?wait=0"), json!({})));
                "model swap"
            }
            5 => {
                let users = USERS.into_iter().filter(|_| random.random_bool(0.3)).collect_vec();
                self.sync(&users, step, replicas, witness);
                "sync"
            }
            3 => {
                let (user, item) = (format!("new-{step}"), (step % 40 + 1).to_string());
                call("POST", "/v1/interactions", json!({"interactions": [{"user_id": user, "item_id": item}]}));
                self.interactions.push((user, item));
                "interaction"
            }
            6 => {
                // The interaction must show under the new id. The users whom the witness reads get more ids too.
                let (visitor, _) = self.interactions.last().unwrap().clone();
                call("POST", &format!("/v1/users/{visitor}-account/merge"), json!({"from": visitor}));
                self.interactions.last_mut().unwrap().0 += "-account";
                call(
                    "POST",
                    &format!("/v1/users/{}/merge", USERS.choose(random).unwrap()),
                    json!({"from": format!("phone-{step}")}),
                );
                "merge"
            }
            8 if step % 20 == 18 => {
                let (account, _) = self.interactions.pop().unwrap();
                call("DELETE", &format!("/v1/users/{account}"), json!({}));
                self.deleted.extend([account.replace("-account", ""), account]);
                "deletion"
            }
            _ if self.open.len() > 2 || (!self.open.is_empty() && random.random_bool(0.4)) => {
                let request = self.open.swap_remove(random.random_range(0..self.open.len()));
                witness.about_to_withdraw(&request);
                self.withdrawn.push(replicas.insist(
                    random.random_range(0..2),
                    "DELETE",
                    &path_of(&request),
                    step,
                    json!({}),
                ));
                "withdrawal"
            }
            _ => {
                let mut body = json!({"attribute": (["age", "gender"].choose(random)), "method": "leace", "limits": {"min_ndcg_kept": 0}});
                if random.random_bool(0.8) {
                    body["users"] = json!(USERS.sample(random, 2).sorted().collect_vec());
                }
                let users = body["users"].clone();
                // However busy the machine is, someone must be covered. Other requests are left to meet the faults.
                let wait = if self.open.is_empty() { 60 } else { 1 };
                let filed =
                    replicas.insist(random.random_range(0..2), "POST", &format!("{REQUESTS}?wait={wait}"), step, body);
                assert_eq!(filed["users"], users);
                self.open.push(filed);
                "request"
            }
        }
    }

    fn sync(&mut self, users: &[&str], step: u64, replicas: &Replicas, witness: &Witness) {
        let leaves = |old: &mut Value| !users.iter().any(|user| old["users"][0] == *user);
        self.synced.extract_if(.., leaves).for_each(|old| witness.about_to_withdraw(&old));
        let added = users.iter().filter(|&&user| self.synced.iter().all(|old| old["users"][0] != user));
        let added =
            added.map(|user| json!({"id": [step, user], "status": "active", "attribute": "gender", "users": [user]}));
        self.synced.extend(added.collect_vec());
        replicas.insist(step as usize / 10, "PUT", SOURCE, step, self.objections(false));
        self.synced.iter().for_each(|objection| witness.saw(objection.clone()));
    }

    fn objections(&self, dry_run: bool) -> Value {
        let rows = self.synced.iter().map(|one| json!({"user_id": one["users"][0], "attribute": "gender"}));
        json!({"objections": rows.collect_vec(), "force": true, "dry_run": dry_run})
    }

    fn check(&self, replicas: &Replicas) {
        let (get, deadline) = (|path: &str| replicas.insist(0, "GET", path, 0, json!({})), Instant::now() + PATIENCE);
        let settled = |path: String, pending: [&str; 2]| loop {
            let record = get(&format!("{path}?wait=5"));
            match pending.contains(&record["status"].as_str().unwrap()) {
                true => assert!(Instant::now() < deadline, "it is stuck: {record}"),
                false => break record,
            }
        };
        for job in &self.jobs {
            let job = settled(format!("/v1/jobs/{}", job["id"].as_str().unwrap()), ["queued", "running"]);
            assert!(job["status"] == "succeeded" || was_given_up(&job), "{job}");
        }
        for rollout in get("/v1/rollouts?limit=1000")["items"].as_array().unwrap() {
            let rollout = settled(rollout_path(rollout), ["preparing"; 2]);
            assert!(rollout["status"] != "failed" || was_given_up(&rollout), "{rollout}");
        }
        for (requests, status) in [(&self.open, "active"), (&self.withdrawn, "withdrawn")] {
            for request in requests {
                let found = settled(path_of(request), ["queued", "training"]);
                let excused = status == "active" && was_given_up(&found);
                assert!(found["status"] == status || excused, "{request} is now {found}");
                // Null stands for everyone. What was filed has been held against what was sent.
                assert_eq!(found["users"], request["users"]);
            }
        }
        let stored = get(&format!("{REQUESTS}?limit=1000"))["items"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|one| one["source"].is_null())
            .count();
        assert_eq!(stored, self.open.len() + self.withdrawn.len() + 1, "a retry filed a second request");
        let again = replicas.insist(0, "PUT", SOURCE, 0, self.objections(true));
        assert_eq!([&again["added"], &again["removed"]], [0, 0], "a sync was lost");
        for id in &self.deleted {
            let user = get(&format!("/v1/users/{id}"));
            assert!(user["known"] == false && user["deletions"].as_array().unwrap().len() == 1, "{user}");
        }
        for (user, item) in &self.interactions {
            let list = get(&format!("/v1/users/{user}/recommendations?k=100"));
            assert!(item_ids(&list).len() == 79 && !item_ids(&list).contains(item), "{user} lost their interaction");
        }
    }
}

/// Each swap of the models ends the rollout, and then another begins. It waits this many seconds for that to run.
fn keep_rolling_out(replicas: &Replicas, step: u64, wait: u32) {
    let body = json!({"share": 0.8, "model_version": 3});
    replicas.attempt(step as usize % 2, "POST", &format!("/v1/rollouts?wait={wait}"), step, &body);
}

/// For a user whom the witness does not read.
fn click_until(stop: &AtomicBool, replicas: &Replicas) {
    for turn in (0..).take_while(|_| !stop.load(Ordering::Relaxed)) {
        let click = json!({"interactions": [{"user_id": "clicker", "item_id": turn % 60 + 1}]});
        replicas.attempt(turn % 2, "POST", "/v1/interactions", u64::MAX - turn as u64, &click);
    }
}

/// Also stops the readers when the test fails.
struct Stop<'a>(&'a AtomicBool);

impl Drop for Stop<'_> {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

#[test]
fn no_answer_is_unerased_no_write_is_lost_and_no_job_is_stuck() {
    let (steps, seed) = (setting("RECUSE_FAULT_STEPS", 24), setting("RECUSE_FAULT_SEED", 0));
    let (mut cluster, witness, stop) = (Cluster::start(), Witness::default(), AtomicBool::new(false));
    let (mut random, mut ledger, mut done) = (ChaCha8Rng::seed_from_u64(seed), Ledger::default(), Vec::new());
    let replicas = cluster.replicas.clone();
    // It keeps a `leace` module in force for the syncs, which would otherwise fit a slow one.
    let anchor = json!({"attribute": "gender", "method": "leace", "users": ["anchor"], "limits": {"min_ndcg_kept": 0}});
    assert_eq!(replicas.insist(0, "POST", &format!("{REQUESTS}?wait=200"), u64::MAX, anchor)["status"], "active");
    keep_rolling_out(&replicas, 0, 200);
    std::thread::scope(|scope| {
        let _stop = Stop(&stop);
        scope.spawn(|| click_until(&stop, &replicas));
        for replica in 0..2 {
            let (witness, replicas, stop) = (&witness, &replicas, &stop);
            scope.spawn(move || witness.read(replicas, replica, stop));
        }
        for step in 0..steps {
            let fault =
                (step % 4 == 2).then(|| (Fault::ALL[step as usize / 4 % Fault::ALL.len()], random.random_range(0..2)));
            std::thread::scope(|both| {
                both.spawn(|| fault.inspect(|&(fault, which)| cluster.suffer(fault, which)));
                done.push(ledger.change(step, &mut random, &replicas, &witness).to_owned());
            });
            done.extend(fault.map(|(fault, _)| format!("{fault:?}")));
            for request in &ledger.open {
                witness.saw(replicas.insist(step as usize % 2, "GET", &path_of(request), step, json!({})));
            }
            keep_rolling_out(&replicas, step, 0);
            witness.await_reads();
            if step % 4 == 0 {
                cluster.heal();
            }
        }
    });
    cluster.heal();
    ledger.check(&replicas);
    cluster.recuse.run("verify");
    eprintln!("{:?}; {}", done.iter().counts(), witness.verdict());
}
