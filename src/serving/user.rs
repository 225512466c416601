//! One user, as an answer needs them.

use std::sync::Arc;

use fixedbitset::FixedBitSet;
use recuse_core::dataset::{ItemKey, UserDigest, UserId, UserKey};
use recuse_core::error::Result;
use recuse_core::ranking::TopK;
use recuse_models::Model;
use recuse_store::StoredUser;

/// From this many seen items on, a user also has them as a set, so that a list need not walk them.
const MIN_ITEMS_FOR_SET: usize = 2048;

/// A user id that has been looked up for one snapshot. Only that snapshot may answer for it.
#[derive(Clone)]
pub struct Person {
    pub id: UserId,
    /// What requests know them by, whether or not they are stored.
    pub(super) digest: UserDigest,
    pub(super) stored: Option<Arc<User>>,
}

impl Person {
    pub(super) fn new(id: UserId, stored: Option<Arc<User>>) -> Self {
        Self { digest: id.digest(), id, stored }
    }

    /// Whether the model keeps a vector for them, which no click moves.
    pub(super) fn has_own_vector(&self) -> bool {
        self.stored.as_ref().is_some_and(|user| matches!(user.vector, Ok(Some(_))))
    }
}

pub struct User {
    pub key: UserKey,
    /// The model's own, if it keeps one for them.
    pub(super) vector: Result<Option<Vec<f32>>>,
    /// How many of `seen` are liked.
    liked: usize,
    /// The liked items, oldest first, and then the others.
    seen: Box<[ItemKey]>,
    seen_set: Option<Box<FixedBitSet>>,
}

impl User {
    pub(super) fn new(StoredUser { key, feedback, vector }: StoredUser, model: Option<&Model>) -> Self {
        let items = |liked: bool| feedback.iter().filter(move |one| one.liked == liked).map(|one| one.item);
        let seen: Box<[ItemKey]> = items(true).chain(items(false)).collect();
        let as_set = || Box::new(seen.iter().map(|item| item.row()).collect());
        let in_blob = || Some(model?.users.get(key)?.to_vec());
        Self {
            key,
            vector: vector.map(|vector| vector.or_else(in_blob)),
            liked: items(true).count(),
            seen_set: (seen.len() >= MIN_ITEMS_FOR_SET).then(as_set),
            seen,
        }
    }

    pub fn history(&self) -> &[ItemKey] {
        &self.seen[..self.liked]
    }

    pub fn seen_count(&self) -> usize {
        self.seen.len()
    }

    pub fn leave_seen_out<'a>(&self, top: TopK<'a>) -> TopK<'a> {
        match &self.seen_set {
            Some(set) => top.without_set(set),
            None => top.without(&self.seen),
        }
    }
}
