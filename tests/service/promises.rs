//! Random sequences of changes, held against a reference model of coverage.
//!
//! After every step, and also on a second replica: whoever is covered is served through at least the current modules, or
//! gets the popular list (promise 1). Once a worker has caught up it is exactly those modules, and the same modules
//! always give the same bytes (promise 2). No worker runs in between, so every set that was never fitted is seen.
//! No erasure changes which items can be listed (promise 8). Syncs, the profiling switch, events and merges
//! are among the changes, and a list with `where` is the plain one filtered by hand. For a stretch, half of the users
//! are in a rollout of another model, and later in one of an erasure.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;

use itertools::Itertools;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use recuse_core::dataset::UserId;
use serde_json::{Value, json};

use crate::support::{Deployment, Kind, REQUESTS, Server, eventually, path_of, present, rollout_path};

#[test]
fn with_the_default_model_on_postgresql() {
    in_force_means_in_force_and_withdrawal_is_exact(
        Deployment::on(Kind::Postgres).small("train --model recency"),
        "mf",
    );
}

#[test]
fn with_stored_vectors_on_sqlite() {
    in_force_means_in_force_and_withdrawal_is_exact(Deployment::on(Kind::Sqlite).small("train --model mf"), "recency");
}

const STEPS: usize = 140;
/// The steps with a rollout of model 2, and those with one of an erasure.
const OTHER_MODEL: Range<usize> = 60..95;
const FURTHER_ERASURE: Range<usize> = 110..STEPS;
const SOURCES: [&str; 2] = ["desk", "web"];
const USERS: [&str; 5] = ["1", "2", "3", "4", "5"];
/// Requests and syncs list them too.
const VISITORS: [&str; 2] = ["phone", "laptop"];
const ATTRIBUTES: [&str; 3] = ["age", "gender", "odd"];

fn ids() -> Vec<&'static str> {
    [&USERS[..], &VISITORS].concat()
}

fn is_in_stock(item: &str) -> bool {
    !item.ends_with(['0', '3', '7'])
}

struct Filed {
    record: Value,
    attribute: &'static str,
    /// `None` is everyone.
    users: Option<BTreeSet<&'static str>>,
}

type Modules = BTreeMap<&'static str, i64>;

struct Rollout {
    record: Value,
    /// `None` if it is of model 2.
    attribute: Option<&'static str>,
    treated: BTreeSet<&'static str>,
}

#[derive(Default)]
struct Reference {
    rollout: Option<Rollout>,
    /// How often a covered user was served by model 2, and how often a user had an attribute erased by a rollout alone.
    in_rollouts: [usize; 2],
    active: Vec<Filed>,
    /// Each source's users, with the attribute that they object to.
    synced: BTreeMap<&'static str, BTreeSet<(&'static str, &'static str)>>,
    unprofiled: Option<&'static str>,
    current: Modules,
    versions: Vec<(&'static str, i64)>,
    /// By user, model and modules.
    seen: HashMap<(&'static str, i64, Modules), [String; 2]>,
    repeats: usize,
    /// The items that could be listed for each user before any request.
    listable: HashMap<&'static str, BTreeSet<String>>,
    /// The user whom each visitor was merged into.
    merged: BTreeMap<&'static str, &'static str>,
    /// How often a user whose set was not fitted got a larger one, and how often the popular list.
    enlarged: usize,
    held: usize,
}

impl Reference {
    /// The modules that a user's requests ask for.
    fn asked(&self, user: &'static str) -> Modules {
        let is_theirs = |&id: &&'static str| id == user || self.merged.get(id) == Some(&user);
        let covering =
            self.active.iter().filter(|filed| filed.users.as_ref().is_none_or(|users| users.iter().any(is_theirs)));
        let synced = self.synced.values().flatten().filter(|(other, _)| is_theirs(other)).map(|&(_, name)| name);
        covering.map(|filed| filed.attribute).chain(synced).map(|name| (name, self.current[name])).collect()
    }

    /// The model and the attributes that a user is to get, once a worker has caught up.
    fn due(&self, user: &'static str) -> (i64, BTreeSet<&'static str>) {
        let asked = self.asked(user).into_keys();
        match self.rollout.as_ref().filter(|rollout| rollout.treated.contains(user)) {
            Some(Rollout { attribute: None, .. }) => (2, asked.collect()),
            rollout => (1, asked.chain(rollout.and_then(|rollout| rollout.attribute)).collect()),
        }
    }

    fn is_for_everyone(&self, attribute: &str) -> bool {
        self.active.iter().any(|filed| filed.users.is_none() && filed.attribute == attribute)
    }

    /// Starts or ends a rollout, as the step calls for. Returns whether it did.
    fn follow_schedule(&mut self, recuse: &Deployment, server: &Server, step: usize) -> bool {
        let is_scheduled = OTHER_MODEL.contains(&step) || FURTHER_ERASURE.contains(&step);
        if let Some(rollout) = self.rollout.take_if(|_| !is_scheduled) {
            return server.delete(&rollout_path(&rollout.record)).expect(200)["status"] == "ended";
        }
        let attribute =
            ATTRIBUTES.into_iter().find(|name| FURTHER_ERASURE.contains(&step) && !self.is_for_everyone(name));
        if self.rollout.is_some() || !(OTHER_MODEL.contains(&step) || attribute.is_some()) {
            return false;
        }
        let body =
            attribute.map_or(json!({"share": 0.5, "model_version": 2}), |name| json!({"share": 0.5, "erase": name}));
        let (record, assignment) = recuse.open_rollout(server, &body);
        let treated =
            USERS.into_iter().filter(|user| assignment.treats(user.parse::<UserId>().unwrap().digest())).collect();
        self.rollout = Some(Rollout { record, attribute, treated });
        true
    }

    /// A request for everyone ends the rollout of its attribute.
    fn drop_adopted_rollout(&mut self, server: &Server) {
        if self.rollout.as_ref().and_then(|rollout| rollout.attribute).is_some_and(|name| self.is_for_everyone(name)) {
            let Rollout { record, .. } = self.rollout.take().unwrap();
            assert_eq!(server.get(&rollout_path(&record)).expect(200)["ending"], "adopted");
        }
    }

    fn is_settled(&self, server: &Server) -> bool {
        let is_exact = |user: &&'static str| {
            let (model, attributes) = self.due(user);
            self.unprofiled == Some(user)
                || (server.list(user)["model_version"] == model && server.erased(user).iter().eq(attributes))
        };
        let rollout = self.rollout.as_ref().map(|rollout| server.get(&rollout_path(&rollout.record)).expect(200));
        if rollout.is_some_and(|rollout| rollout["status"] == "preparing" || rollout["warnings"] != json!([])) {
            return false;
        }
        let is_pending = |status| server.get(&format!("{REQUESTS}?status={status}")).expect(200)["items"] != json!([]);
        !is_pending("queued") && !is_pending("training") && USERS.iter().all(is_exact)
    }

    /// Unless `is_settled`, a user may get more than they asked for.
    fn check(&mut self, server: &Server, step: &str, is_settled: bool) {
        for user in USERS {
            let bytes = server.bytes(user);
            let [list, embedding] = bytes.each_ref().map(|body| serde_json::from_str::<Value>(body).unwrap());
            let is_unprofiled = self.unprofiled == Some(user);
            if is_unprofiled || (!is_settled && list["source"] == "popular") {
                assert_eq!(list["items"], server.list("nobody")["items"], "user {user} after {step}");
                assert_eq!(embedding["status"], 409, "user {user} after {step}");
                self.held += usize::from(!is_unprofiled);
                continue;
            }
            let asked = self.asked(user);
            let model = list["model_version"].as_i64().unwrap();
            let (due_model, due_attributes) = self.due(user);
            assert!(model == due_model || (!is_settled && model == 1), "user {user} after {step}");
            let mut modules = asked.clone();
            if is_settled {
                modules.extend(due_attributes.into_iter().map(|name| (name, self.current[name])));
                self.in_rollouts[0] += usize::from(model == 2 && !asked.is_empty());
                self.in_rollouts[1] += usize::from(modules != asked);
            } else {
                let is_named =
                    |name: &str| list["erased"].as_array().unwrap().iter().any(|one| one["attribute"] == name);
                modules.extend(self.current.iter().filter(|(name, _)| is_named(name)));
                self.enlarged += usize::from(modules != asked && step.contains("withdraw"));
            }
            if model == 2 {
                // Its modules have other versions, and the settings of the current ones.
                for (version, named) in modules.values_mut().zip_eq(list["erased"].as_array().unwrap()) {
                    let current = std::mem::replace(version, named["module_version"].as_i64().unwrap());
                    let [own, current] =
                        [*version, current].map(|version| server.get(&format!("/v1/modules/{version}")).expect(200));
                    assert_eq!(
                        [&own["model_version"], &own["params"]],
                        [&json!(2), &present(&current["params"])],
                        "{step}"
                    );
                }
            }
            let expected: Value =
                modules.iter().map(|(name, version)| json!({"attribute": name, "module_version": version})).collect();
            assert_eq!([&list["erased"], &embedding["erased"]], [&expected; 2], "user {user} after {step}");
            for ((_, other_model, others), earlier) in self.seen.iter().filter(|((other, ..), _)| *other == user) {
                if *other_model == model && *others == modules {
                    assert_eq!(&bytes, earlier, "user {user} after {step}");
                    self.repeats += 1;
                } else if [*other_model, model] != [2, 2] || !others.keys().eq(modules.keys()) {
                    // Saying "erased" is not enough: other modules must give another vector and other scores.
                    // Only model 2 may have two versions with the same settings.
                    let [old_list, old_embedding] =
                        earlier.each_ref().map(|body| serde_json::from_str::<Value>(body).unwrap());
                    assert_ne!(present(&old_embedding["vector"]), present(&embedding["vector"]), "{step}");
                    assert_ne!(present(&old_list["items"]), present(&list["items"]), "{step}");
                }
            }
            let whole = server.items(user, "k=1000");
            let in_stock = whole.iter().filter(|item| is_in_stock(item)).take(10).cloned().collect_vec();
            assert_eq!(server.items(user, "where=in_stock=true"), in_stock, "user {user} after {step}");
            let listable = BTreeSet::from_iter(whole);
            assert_eq!(
                self.listable.entry(user).or_insert_with(|| listable.clone()),
                &listable,
                "user {user} after {step}"
            );
            self.seen.insert((user, model, modules), bytes);
        }
    }

    fn sync(&mut self, server: &Server, random: &mut ChaCha8Rng) {
        let source = *SOURCES.choose(random).unwrap();
        let rows: BTreeSet<_> = itertools::iproduct!(ids(), ATTRIBUTES).filter(|_| random.random_bool(0.15)).collect();
        let objections: Value = rows.iter().map(|(user, name)| json!({"user_id": user, "attribute": name})).collect();
        let counts = server
            .put(&format!("/v1/objections/{source}"), &json!({"objections": objections, "force": true}))
            .expect(200);

        let old = self.synced.insert(source, rows.clone()).unwrap_or_default();
        let expected = [&rows - &old, &old - &rows, &old & &rows].map(|rows| rows.len());
        assert_eq!([&counts["added"], &counts["removed"], &counts["unchanged"]], expected);
    }

    /// At most one user is off, so that the others are still checked for their modules.
    fn switch_profiling(&mut self, server: &Server, user: &'static str) {
        let back_on = self.unprofiled;
        self.unprofiled = back_on.is_none().then_some(user);
        server
            .put(&format!("/v1/users/{}/profiling", back_on.unwrap_or(user)), &json!({"enabled": back_on.is_some()}))
            .expect(200);
    }

    /// The user or a visitor acts on an item that the user has not had. A visitor is merged into the user, unless they have one.
    fn act(&mut self, server: &Server, user: &'static str, visitor: Option<&'static str>, event: &str) {
        let user = visitor.map_or(user, |visitor| *self.merged.entry(visitor).or_insert(user));
        self.seen.retain(|(other, ..), _| *other != user);
        let listable = self.listable.get_mut(user).unwrap();
        let item = listable.last().unwrap().clone();
        let interaction = json!({"user_id": visitor.unwrap_or(user), "item_id": item, "event": event});
        server.post("/v1/interactions", &json!({"interactions": [interaction]})).expect(200);
        if event != "view" {
            listable.remove(&item);
        }
        if let Some(visitor) = visitor {
            server.post(&format!("/v1/users/{user}/merge"), &json!({"from": visitor})).expect(200);
        }
    }

    fn replace(&mut self, server: &Server, attribute: &'static str) {
        let params = json!({"steps": 2, "seed": self.versions.len()});
        let version =
            server.replace(&json!({"attribute": attribute, "params": params, "limits": {"min_ndcg_kept": 0}}));
        self.versions.push((attribute, version));
        self.current.insert(attribute, version);
    }
}

fn in_force_means_in_force_and_withdrawal_is_exact(recuse: Deployment, other_model: &str) {
    recuse.run(&format!("train --model {other_model} --no-activate"));
    let replicas = || (recuse.start("serve --no-jobs"), recuse.start("serve --no-jobs --user-cache 2"));
    let (mut writer, mut reader) = replicas();
    let (mut random, mut reference) = (ChaCha8Rng::seed_from_u64(11), Reference::default());
    let items =
        (1..=80).map(|item| json!({"item_id": item, "properties": {"in_stock": is_in_stock(&item.to_string())}}));
    writer.post("/v1/items", &json!({"items": items.collect_vec()})).expect(200);
    writer.put("/v1/settings", &json!({"events": {"view": {"weight": 0.2, "hides": false}}})).expect(200);
    let labels = recuse.read("data/users.csv");
    let users = labels.lines().skip(1).map(|line| line.split(',').next().unwrap().parse::<usize>().unwrap());
    let users = users.map(|user| json!({"user_id": user, "attributes": {"odd": user % 2 == 1}}));
    writer.post("/v1/users", &json!({"users": users.collect_vec()})).expect(200);
    reference.check(&reader, "the start", true);
    let worker = recuse.start("worker");
    ATTRIBUTES.into_iter().for_each(|attribute| reference.replace(&writer, attribute));
    drop(worker);
    let mut kinds = BTreeSet::new();

    for step in 0..STEPS {
        if reference.follow_schedule(&recuse, &writer, step) {
            reference.check(&reader, &format!("step {step}, a rollout, before the worker"), false);
            let _worker = recuse.start("worker");
            eventually(|| reference.is_settled(&writer));
        }
        let attribute = *ATTRIBUTES.choose(&mut random).unwrap();
        let chosen = random.random_range(0..reference.active.len().max(1));
        let kind = match (random.random_range(0..140), reference.active.get_mut(chosen)) {
            (0..30, Some(_)) => {
                writer.withdraw(&reference.active.remove(chosen).record);
                "withdraw"
            }
            (30..48, Some(Filed { record, users: Some(users), .. })) if users.len() > 1 => {
                let id = users.pop_last().unwrap();
                writer.delete(&format!("{}/users/{id}", path_of(record))).expect(200);
                let person = |id| *reference.merged.get(id).unwrap_or(&id);
                users.retain(|&other| person(other) != person(id));
                "take off"
            }
            (100..115, _) => {
                reference.sync(&writer, &mut random);
                "sync"
            }
            (125.., _) => {
                let visitor = random.random_bool(0.4).then(|| *VISITORS.choose(&mut random).unwrap());
                let event = ["view", "purchase"].choose(&mut random).unwrap();
                reference.act(&writer, USERS.choose(&mut random).unwrap(), visitor, event);
                if visitor.is_some() { "merge" } else { "event" }
            }
            (115.., _) => {
                reference.switch_profiling(&writer, USERS.choose(&mut random).unwrap());
                "profiling"
            }
            (48..51, _) => {
                let _worker = recuse.start("worker");
                reference.replace(&writer, attribute);
                "replace"
            }
            (51..60, _) => {
                let &(attribute, version) = reference.versions.choose(&mut random).unwrap();
                let _worker = recuse.start("worker");
                writer.activate("modules", version).expect(200);
                reference.current.insert(attribute, version);
                "roll back"
            }
            (60..64, _) => {
                drop((writer, reader));
                (writer, reader) = replicas();
                "restart"
            }
            (64.., _) | (_, None) => {
                let count = random.random_range(1..4);
                let users = random
                    .random_bool(0.85)
                    .then(|| ids().sample(&mut random, count).copied().collect::<BTreeSet<_>>());
                let mut body =
                    json!({"attribute": attribute, "limits": {"min_ndcg_kept": 0}, "until_active": "popular"});
                if let Some(users) = &users {
                    body["users"] = json!(users);
                }
                reference.active.push(Filed { record: writer.post(REQUESTS, &body).expect(202), attribute, users });
                "request"
            }
            _ => continue,
        };
        kinds.insert(kind);
        if !reference.is_settled(&writer) {
            reference.check([&writer, &reader][step % 2], &format!("step {step}, {kind}, before the worker"), false);
            let _worker = recuse.start("worker");
            eventually(|| reference.is_settled(&writer));
        }
        reference.drop_adopted_rollout(&writer);
        reference.check(&writer, &format!("step {step}, {kind}"), true);
        // Left alone for some steps, the other replica must catch up on several changes at once.
        if random.random_bool(0.4) {
            reference.check(&reader, &format!("step {step}, {kind}, on the other replica"), true);
        }
    }
    reference.active.drain(..).for_each(|filed| writer.withdraw(&filed.record));
    reference.check(&reader, "the end", false);
    recuse.run("verify");
    assert!(kinds.len() == 10 && reference.repeats > STEPS, "{kinds:?}, {} repeats", reference.repeats);
    assert!(reference.in_rollouts.iter().all(|&count| count > 3), "{:?} in rollouts", reference.in_rollouts);
    assert!(reference.enlarged > 0 && reference.held > 0, "{} enlarged, {} held", reference.enlarged, reference.held);
}
