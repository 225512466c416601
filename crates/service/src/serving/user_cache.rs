//! An LRU cache of users, kept in step with the newest snapshot.

use std::sync::Arc;

use hashlink::LruCache;
use recuse_core::dataset::UserDigest;
use recuse_store::ChangedUser;

use super::user::{Person, User};

pub struct UserCache(LruCache<UserDigest, Arc<User>>);

impl UserCache {
    pub fn new(capacity: usize) -> Self {
        Self(LruCache::new(capacity))
    }

    pub fn look_up(&mut self, person: &mut Person) {
        person.stored = self.0.get(&person.digest).cloned();
    }

    /// Evicts the changed users, or everyone for `None`.
    pub fn forget(&mut self, changed: Option<&[ChangedUser]>) {
        match changed {
            Some(users) => users.iter().for_each(|user| drop(self.0.remove(&user.digest))),
            None => self.0.clear(),
        }
    }

    /// Caches a stored user. Unknown ids are not cached, so that made-up ones evict nobody.
    pub fn keep(&mut self, person: &Person) {
        if let Some(user) = &person.stored {
            self.0.insert(person.digest, user.clone());
        }
    }
}
