//! One person, as an answer needs them.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use fixedbitset::FixedBitSet;
use recuse_core::dataset::{CountedFeedback, EventRules, History, ItemKey, UserDigest, UserId, UserKey};
use recuse_core::erasure::Erased;
use recuse_core::error::Result;
use recuse_core::ranking::TopK;
use recuse_store::StoredPerson;

/// From this many seen items on, they are also kept as a bit set, so that a list need not walk them.
const MIN_ITEMS_FOR_SET: usize = 2048;
/// Stands in for the key of a user who has only clicks so far.
const NO_KEY_YET: UserKey = UserKey(u32::MAX);

/// A user id that has been looked up for one snapshot. Only that snapshot may answer for it.
#[derive(Clone)]
pub struct Person {
    pub id: UserId,
    pub(super) id_digest: UserDigest,
    /// The digest that stands for the person, the same under all their ids. They need not be stored.
    pub(super) digest: UserDigest,
    pub(super) stored: Option<Arc<User>>,
}

impl Person {
    /// One who has not been looked up yet.
    pub(super) fn new(id: UserId) -> Self {
        let digest = id.digest();
        Self { id, id_digest: digest, digest, stored: None }
    }

    /// Whether the model stores a vector for this user. Clicks do not change such a vector.
    pub(super) fn has_own_vector(&self) -> bool {
        self.stored.as_ref().is_some_and(|user| matches!(user.vector, Ok(Some(_))))
    }
}

pub struct User {
    pub key: UserKey,
    /// The vector that the model stores for this user, if any, with the key that it is under. An error if it is corrupt.
    pub(super) vector: Result<Option<(UserKey, Vec<f32>)>>,
    /// Some of their clicks are on items that have no key yet. Nothing tells when those get one, so they are not cached.
    pub(super) awaits_items: bool,
    feedback: CountedFeedback,
    /// The items that their lists leave out, unless those are just the liked ones.
    hidden: Option<Box<[ItemKey]>>,
    hidden_set: Option<Box<FixedBitSet>>,
    /// The vector that was last served for their stored history.
    remembered: Mutex<Option<Arc<Remembered>>>,
}

/// A served vector, with all that it depends on beside the user and the model.
pub(super) struct Remembered {
    pub vector: Vec<f32>,
    pub erased: Vec<Erased>,
    /// That of the new items, if the history has any.
    pub generation: Option<u64>,
}

impl User {
    pub(super) fn new(
        StoredPerson { keys, events, vector, awaits_items, .. }: StoredPerson,
        rules: &EventRules,
    ) -> Self {
        let feedback = CountedFeedback::new(&events, rules);
        let CountedFeedback { liked, only_seen, rules, .. } = &feedback;
        let hiding = liked.iter().filter(|&&item| rules.of(item).hides).chain(only_seen).copied();
        let hidden: Option<Box<[ItemKey]>> = (!rules.is_empty() || !only_seen.is_empty()).then(|| hiding.collect());
        let all_hidden = hidden.as_deref().unwrap_or(liked);
        let hidden_set = (all_hidden.len() >= MIN_ITEMS_FOR_SET)
            .then(|| Box::new(all_hidden.iter().map(|item| item.row()).collect()));
        let key = keys.first().copied().unwrap_or(NO_KEY_YET);
        Self { key, vector, awaits_items, feedback, hidden, hidden_set, remembered: Mutex::default() }
    }

    pub fn history(&self) -> History<'_> {
        History { items: &self.feedback.liked, rules: &self.feedback.rules }
    }

    pub fn leave_seen_out<'a>(&self, top: TopK<'a>) -> TopK<'a> {
        match &self.hidden_set {
            Some(set) => top.without_set(set),
            None => top.without(self.hidden.as_deref().unwrap_or(&self.feedback.liked)),
        }
    }

    pub(super) fn remembered(&self) -> MutexGuard<'_, Option<Arc<Remembered>>> {
        self.remembered.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
