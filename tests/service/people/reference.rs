//! What the manual says of people and their events, in the plainest form.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde_json::{Value, json};

pub type Id = &'static str;

pub const IDS: [Id; 7] = ["ann", "bo", "cy", "phone", "laptop", "tablet", "kiosk"];
pub const KINDS: [&str; 4] = ["view", "cart", "purchase", "dismiss"];

/// The Unix time of the reference's second 0. All its times lie in the past.
const EPOCH: u64 = 1_600_000_000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Event {
    pub time: u64,
    pub item: u32,
    pub kind: &'static str,
    pub rating: Option<u8>,
}

impl Event {
    pub fn sent_by(self, id: &str, with_time: bool) -> Value {
        let time = with_time.then_some(EPOCH + self.time);
        json!({"user_id": id, "item_id": self.item, "event": self.kind, "rating": self.rating, "timestamp": time})
    }

    pub fn row_of(self, id: Id) -> String {
        format!("{id},{},{},{},{}", self.item, self.kind, self.rating.iter().format(""), EPOCH + self.time)
    }
}

#[derive(Default)]
pub struct Reference {
    pub view_hides: bool,
    pub min_rating: Option<u8>,
    /// Each request's path, and the ids on it.
    pub requests: Vec<(String, BTreeSet<Id>)>,
    unprofiled: BTreeSet<Id>,
    merged_into: BTreeMap<Id, Id>,
    events: BTreeSet<(Id, Event)>,
    deleted_at: BTreeMap<Id, u64>,
    corrected_at: BTreeMap<(Id, u32), u64>,
    ticks: u64,
}

impl Reference {
    /// Times under this stand for the past, and the later ones for the moments of the test.
    pub const PRESENT: u64 = 50_000_000;

    pub fn now(&mut self) -> u64 {
        self.ticks += 1;
        Self::PRESENT + self.ticks
    }

    pub fn settings(&self) -> Value {
        let view = json!({"weight": 0.2, "hides": self.view_hides});
        let events = json!({"view": view, "cart": {"weight": 3, "hides": false}, "dismiss": {"weight": 0}});
        json!({"events": events, "min_rating": self.min_rating})
    }

    fn path(&self, id: Id) -> Vec<Id> {
        std::iter::successors(Some(id), |id| self.merged_into.get(id).copied()).collect()
    }

    fn root(&self, id: Id) -> Id {
        self.path(id).pop().unwrap()
    }

    pub fn person(&self, id: Id) -> Vec<Id> {
        IDS.into_iter().filter(|other| self.root(other) == self.root(id)).collect()
    }

    pub fn events_of(&self, id: Id) -> Vec<Event> {
        self.events.iter().filter(|(owner, _)| self.root(owner) == self.root(id)).map(|&(_, event)| event).collect()
    }

    pub fn hidden(&self, id: Id) -> BTreeSet<String> {
        let hides = |event: &Event| {
            let is_low = event.rating.zip(self.min_rating).is_some_and(|(rating, least)| rating < least);
            is_low || ["purchase", "dismiss"].contains(&event.kind) || (event.kind == "view" && self.view_hides)
        };
        self.events_of(id).into_iter().filter(hides).map(|event| event.item.to_string()).collect()
    }

    pub fn is_covered(&self, id: Id) -> bool {
        self.requests.iter().any(|(_, listed)| self.person(id).iter().any(|id| listed.contains(id)))
    }

    pub fn is_unprofiled(&self, id: Id) -> bool {
        self.person(id).iter().any(|id| self.unprofiled.contains(id))
    }

    fn is_before_deletion(&self, id: Id, event: Event) -> bool {
        [id, self.root(id)].iter().any(|id| self.deleted_at.get(id).is_some_and(|&time| event.time <= time))
    }

    /// Returns whether it is accepted.
    pub fn add(&mut self, id: Id, event: Event) -> bool {
        let is_accepted = !self.is_before_deletion(id, event);
        if is_accepted && self.corrected_at.get(&(id, event.item)).is_none_or(|&time| event.time > time) {
            self.events.insert((id, event));
        }
        is_accepted
    }

    fn would_bring_back(&self, deleted: Id, other: Id) -> bool {
        self.events_of(other).into_iter().any(|event| self.is_before_deletion(deleted, event))
    }

    /// Returns the code of the refusal, if there is one.
    pub fn merge(&mut self, visitor: Id, user: Id) -> Option<&'static str> {
        if self.root(visitor) == self.root(user) {
            None
        } else if self.merged_into.contains_key(visitor) {
            Some("already_merged")
        } else if self.would_bring_back(user, visitor) || self.would_bring_back(visitor, user) {
            Some("user_deleted")
        } else {
            self.merged_into.insert(visitor, user);
            None
        }
    }

    pub fn undo(&mut self, id: Id, other: Id) {
        let person = self.person(id);
        let below = self.path(id).into_iter().tuple_windows().find(|&(_, into)| into == other);
        let visitor = below.map_or(other, |(visitor, _)| visitor);
        let user = self.merged_into.remove(visitor).unwrap();
        for listed in self.requests.iter_mut().map(|(_, listed)| listed).chain([&mut self.unprofiled]) {
            if person.iter().any(|id| listed.contains(id)) {
                listed.extend([visitor, user]);
            }
        }
    }

    pub fn set_profiling(&mut self, id: Id, enabled: bool) {
        match enabled {
            true => self.person(id).iter().for_each(|id| _ = self.unprofiled.remove(id)),
            false => _ = self.unprofiled.insert(id),
        }
    }

    pub fn delete(&mut self, id: Id) {
        let (person, now) = (self.person(id), self.now());
        self.events.retain(|(owner, _)| !person.contains(owner));
        self.deleted_at.extend(person.into_iter().map(|id| (id, now)));
    }

    pub fn delete_interaction(&mut self, id: Id, item: u32) {
        let (person, now) = (self.person(id), self.now());
        if self.events.extract_if(.., |(owner, event)| person.contains(owner) && event.item == item).count() > 0 {
            self.corrected_at.extend(person.into_iter().map(|id| ((id, item), now)));
        }
    }
}
