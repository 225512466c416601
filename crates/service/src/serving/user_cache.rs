//! An LRU cache of people, kept in step with the newest snapshot and the newest clicks.

use std::collections::HashSet;
use std::sync::Arc;

use hashlink::LruCache;
use recuse_core::dataset::UserDigest;

use super::user::{Person, User};

pub struct UserCache {
    /// By the digest that stands for the person, so that one eviction reaches all their ids.
    people: LruCache<UserDigest, Arc<User>>,
    /// That digest for the visitors' ids.
    visitors: LruCache<UserDigest, UserDigest>,
}

impl UserCache {
    pub fn new(capacity: usize) -> Self {
        Self { people: LruCache::new(capacity), visitors: LruCache::new(capacity) }
    }

    pub fn look_up(&mut self, person: &mut Person) {
        person.digest = *self.visitors.get(&person.id_digest).unwrap_or(&person.id_digest);
        person.stored = self.people.get(&person.digest).cloned();
    }

    /// Evicts the people who changed and the ids that were relinked, or everyone for `None`.
    pub fn forget(&mut self, changed: Option<&HashSet<UserDigest>>) {
        for digest in changed.into_iter().flatten() {
            self.people.remove(digest);
            self.visitors.remove(digest);
        }
        if changed.is_none() {
            self.people.clear();
            self.visitors.clear();
        }
    }

    /// Caches a stored person. Unknown ids are not cached, so that made-up ones evict nobody.
    pub fn keep(&mut self, person: &Person) {
        let Some(user) = person.stored.as_ref().filter(|user| !user.awaits_items) else { return };
        self.people.insert(person.digest, user.clone());
        if person.id_digest != person.digest {
            self.visitors.insert(person.id_digest, person.digest);
        }
    }
}
