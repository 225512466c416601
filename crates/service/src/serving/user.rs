//! One user, as an answer needs them.

use std::sync::Arc;

use fixedbitset::FixedBitSet;
use recuse_core::dataset::{ItemKey, UserDigest, UserId, UserKey};
use recuse_core::error::Result;
use recuse_core::ranking::TopK;

use recuse_store::StoredUser;

/// From this many seen items on, they are also kept as a bit set, so that a list need not walk them.
const MIN_ITEMS_FOR_SET: usize = 2048;

/// A user id that has been looked up for one snapshot. Only that snapshot may answer for it.
#[derive(Clone)]
pub struct Person {
    pub id: UserId,
    /// The digest by which requests list the user, who need not be stored.
    pub(super) digest: UserDigest,
    pub(super) stored: Option<Arc<User>>,
}

impl Person {
    pub(super) fn new(id: UserId, stored: Option<Arc<User>>) -> Self {
        Self { digest: id.digest(), id, stored }
    }

    /// Whether the model stores a vector for this user. Clicks do not change such a vector.
    pub(super) fn has_own_vector(&self) -> bool {
        self.stored.as_ref().is_some_and(|user| matches!(user.vector, Ok(Some(_))))
    }
}

pub struct User {
    pub key: UserKey,
    /// The vector that the model stores for this user, if any. An error if it is corrupt.
    pub(super) vector: Result<Option<Vec<f32>>>,
    /// How many of `seen` are liked.
    liked: usize,
    /// The liked items, oldest first, and then the others.
    seen: Box<[ItemKey]>,
    seen_set: Option<Box<FixedBitSet>>,
}

impl User {
    pub(super) fn new(StoredUser { key, feedback, vector }: StoredUser) -> Self {
        let items = |liked: bool| feedback.iter().filter(move |one| one.liked == liked).map(|one| one.item);
        let seen: Box<[ItemKey]> = items(true).chain(items(false)).collect();
        let as_set = || Box::new(seen.iter().map(|item| item.row()).collect());

        Self { key, vector, liked: items(true).count(), seen_set: (seen.len() >= MIN_ITEMS_FOR_SET).then(as_set), seen }
    }

    pub fn history(&self) -> &[ItemKey] {
        &self.seen[..self.liked]
    }

    pub fn leave_seen_out<'a>(&self, top: TopK<'a>) -> TopK<'a> {
        match &self.seen_set {
            Some(set) => top.without_set(set),
            None => top.without(&self.seen),
        }
    }
}
