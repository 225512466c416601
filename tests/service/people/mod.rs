//! Random merges, events, settings, requests, deletions, imports and replays, held against a reference model of people.
//!
//! After every step each id of a person gets the same answer, on either of two replicas. That answer is the one of a twin
//! with a single id, who is sent the same events in another order. No receipt goes back from `complete`.

mod reference;

use std::collections::BTreeSet;

use itertools::Itertools;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use reference::{Event, IDS, Id, KINDS, Reference};
use serde_json::{Value, json};

use crate::support::{Deployment, Kind, Server, path_of};

const STEPS: u64 = 220;
/// Few, so that a person has several events on each.
const ITEMS: u32 = 8;

#[test]
fn with_the_default_model_on_postgresql() {
    every_id_of_a_person_gets_the_same_answer(Deployment::on(Kind::Postgres), "train --model recency", 1);
}

#[test]
fn with_a_model_without_times_on_sqlite() {
    every_id_of_a_person_gets_the_same_answer(Deployment::on(Kind::Sqlite), "train --model elsa", 2);
}

struct Trial<'a> {
    recuse: &'a Deployment,
    writer: Server,
    reader: Server,
    random: ChaCha8Rng,
    reference: Reference,
    /// The rows of the file that is imported again and again.
    file: Vec<(Id, Event)>,
    /// Each with whether it has read `complete`.
    receipts: Vec<(String, bool)>,
    twins: usize,
}

impl Trial<'_> {
    fn id(&mut self) -> Id {
        IDS.choose(&mut self.random).unwrap()
    }

    fn event(&mut self, is_old: bool) -> Event {
        let time = if is_old { self.random.random_range(0..Reference::PRESENT) } else { self.reference.now() };
        let rating = self.random.random_bool(0.3).then(|| self.random.random_range(1..=5));
        Event { time, item: self.random.random_range(1..=ITEMS), kind: KINDS.choose(&mut self.random).unwrap(), rating }
    }

    fn step(&mut self) -> &'static str {
        let (id, other) = (self.id(), self.id());
        match self.random.random_range(0..100) {
            0..30 => {
                let is_old = self.random.random_bool(0.5);
                let event = self.event(is_old);
                let body = json!({"interactions": [event.sent_by(id, is_old)]});
                let accepted = self.writer.post("/v1/interactions", &body).expect(200)["accepted"].clone();
                assert_eq!(accepted, usize::from(self.reference.add(id, event)));
                "event"
            }
            30..48 if id != other => {
                let refusal = self.writer.merge(other, id).json()["code"].clone();
                assert_eq!(refusal, json!(self.reference.merge(other, id)), "{other} into {id}");
                if refusal.is_null() { "merge" } else { "refused merge" }
            }
            48..62 if id != other && self.reference.person(id).contains(&other) => {
                self.writer.delete(&format!("/v1/users/{id}/ids/{other}")).expect(200);
                self.reference.undo(id, other);
                "undone merge"
            }
            62..67 => {
                self.reference.view_hides = self.random.random_bool(0.5);
                self.reference.min_rating = self.random.random_bool(0.7).then(|| self.random.random_range(2..=4));
                self.writer.put("/v1/settings", &self.reference.settings()).expect(200);
                "settings"
            }
            67..71 => {
                let record = self.writer.unlearn(&json!({"attribute": "gender", "users": [id], "method": "leace"}));
                self.reference.requests.push((path_of(&record), [id].into()));
                "request"
            }
            71..77 if !self.reference.requests.is_empty() => {
                self.writer.delete(&self.reference.requests.remove(0).0).expect(200);
                "withdrawal"
            }
            77..82 => {
                let enabled = self.reference.is_unprofiled(id) || self.random.random_bool(0.5);
                self.writer.set_profiling(id, enabled);
                self.reference.set_profiling(id, enabled);
                "profiling"
            }
            82..85 if !self.reference.events_of(id).is_empty() => {
                let receipt = self.writer.delete(&format!("/v1/users/{id}")).expect(200)["receipt"].clone();
                self.receipts.push((receipt.as_str().unwrap().into(), false));
                self.reference.delete(id);
                "deletion"
            }
            85..89 => {
                let item = self.random.random_range(1..=ITEMS);
                self.writer.delete(&format!("/v1/users/{id}/interactions/{item}")).expect(200);
                self.reference.delete_interaction(id, item);
                "correction"
            }
            89..94 => {
                let rows = [id, other].map(|id| (id, self.event(true)));
                self.file.extend(rows);
                let lines = self.file.iter().map(|(id, event)| event.row_of(id)).join("\n");
                self.recuse.write("rows.csv", format!("user_id,item_id,event,rating,timestamp\n{lines}\n"));
                self.recuse.run("import rows.csv");
                self.file.iter().for_each(|&(id, event)| _ = self.reference.add(id, event));
                "import"
            }
            94..97 => {
                // The ledger is that of some steps ago, and must undo none of them.
                self.recuse.run("ledger replay ledger.json");
                self.recuse.run("ledger export ledger.json");
                "replay"
            }
            97.. => {
                self.writer.tally();
                "tally"
            }
            _ => self.step(),
        }
    }

    fn check(&mut self, step: &str) {
        let server = if self.random.random_bool(0.5) { &self.writer } else { &self.reader };
        let answers = |id: &str| {
            let mut answers = server.bytes(id).map(|body| serde_json::from_str::<Value>(&body).unwrap());
            answers.iter_mut().for_each(|answer| drop(answer.as_object_mut().unwrap().remove("user_id")));
            answers
        };
        for person in IDS.map(|id| self.reference.person(id)).into_iter().unique() {
            let id = person[0];
            let answer = answers(id);
            assert!(person[1..].iter().all(|other| answers(other) == answer), "{person:?} after {step}");
            if self.reference.is_unprofiled(id) {
                assert_eq!(answer[1]["code"], "profiling_disabled", "{person:?} after {step}");
                continue;
            }
            assert_eq!(server.left_out(id), self.reference.hidden(id), "{person:?} after {step}");
            let is_erased = answer[0]["erased"] != json!([]);
            assert_eq!(
                is_erased,
                self.reference.is_covered(id) && answer[0]["source"] == "model",
                "{person:?} after {step}"
            );

            let mut events = self.reference.events_of(id);
            if !is_erased && !events.is_empty() && self.random.random_bool(0.3) {
                self.twins += 1;
                let twin = format!("twin-{}", self.twins);
                events.shuffle(&mut self.random);
                let sent = events.iter().map(|event| event.sent_by(&twin, true)).collect_vec();
                server.post("/v1/interactions", &json!({"interactions": sent})).expect(200);
                assert_eq!(answers(&twin), answer, "{person:?} after {step}");
            }
        }
        for (receipt, was_complete) in &mut self.receipts {
            let is_complete = server.get(&format!("/v1/deletions/{receipt}")).expect(200)["status"] == "complete";
            assert!(is_complete || !*was_complete, "a receipt went back after {step}");
            *was_complete = is_complete;
        }
    }

    /// The counts that were kept up step by step must be those of a count from scratch, which a change of the rules makes.
    fn check_counts(&self) {
        let counts = || {
            self.writer.tally();
            ["", "&days=1", "&days=400"].map(|days| self.reader.get(&format!("/v1/popular?k=100{days}")).body)
        };
        let kept_up = counts();
        self.writer.put("/v1/settings", &json!({"events": {"cart": {"weight": 0}}})).expect(200);
        assert_ne!(counts(), kept_up);
        self.writer.put("/v1/settings", &self.reference.settings()).expect(200);
        assert_eq!(counts(), kept_up);
    }
}

fn every_id_of_a_person_gets_the_same_answer(recuse: Deployment, train: &str, seed: u64) {
    let recuse = recuse.small(train);
    recuse.serve().replace(&json!({"attribute": "gender", "method": "leace"}));
    let backup = recuse.copy();
    recuse.run("ledger export ledger.json");
    let mut trial = Trial {
        recuse: &recuse,
        writer: recuse.start("serve --no-jobs"),
        reader: recuse.start("serve --no-jobs --user-cache 3"),
        random: ChaCha8Rng::seed_from_u64(seed),
        reference: Reference::default(),
        file: Vec::new(),
        receipts: Vec::new(),
        twins: 0,
    };
    trial.writer.put("/v1/settings", &trial.reference.settings()).expect(200);

    let mut kinds = BTreeSet::new();
    for step in 1..=STEPS {
        let kind = trial.step();
        kinds.insert(kind);
        if step == STEPS / 2 {
            trial.check_counts();
            recuse.run(train);
            let _worker = recuse.start("worker");
            trial.writer.replace(&json!({"attribute": "gender", "method": "leace"}));
        }
        trial.check(&format!("step {step}, {kind}"));
    }
    trial.check_counts();
    recuse.run("verify");
    let states = trial.receipts.iter().map(|&(_, is_complete)| is_complete).unique().count();
    assert!(kinds.len() == 13 && states == 2 && trial.twins > 40, "{kinds:?}, {states} states, {} twins", trial.twins);

    // A restore from the very start gets every link, every protection and every deletion back.
    recuse.run("ledger export ledger.json");
    backup.write("ledger.json", recuse.read("ledger.json"));
    backup.run("ledger replay ledger.json");
    backup.run("verify");
    let restored = backup.start("serve --no-jobs");
    for id in IDS {
        let [live, again] = [&trial.reader, &restored].map(|server| {
            let user = server.get(&format!("/v1/users/{id}")).expect(200);
            let count = |field: &str| user[field].as_array().unwrap().len();
            (count("erased"), count("deletions"), user["popular_because"].clone())
        });
        assert_eq!(again, live, "{id}");
    }
}
