//! One person, as an answer needs them.

use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use fixedbitset::FixedBitSet;
use itertools::Itertools;
use recuse_core::dataset::{CountedFeedback, EventRules, History, ItemKey, UserDigest, UserId, UserKey};
use recuse_core::erasure::Erased;
use recuse_core::error::{Error, Result};
use recuse_core::ranking::TopK;
use recuse_models::MAX_LOOKBACK;
use recuse_store::{PackedLogs, ServedModels, StoredPerson, StoredVector};

use crate::trace::Stage;

/// From this many seen items on, they are also kept as a bit set, so that a list need not walk them.
const MIN_ITEMS_FOR_SET: usize = 2048;
/// Logs of this size, some 2,000 events, take too long to count on a thread that handles connections.
const MIN_SLOW_LOG_BYTES: usize = 20_000;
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

    /// Counts a long log aside, unless that has been done.
    pub(super) async fn count_if_slow(&self) {
        let is_slow = |user: &&Arc<User>| user.has_long_log && LazyLock::get(&user.counted).is_none();
        if let Some(user) = self.stored.as_ref().filter(is_slow).cloned() {
            let _timer = Stage::Vector.start();
            // If it panics, so does the answer that uses it.
            let _ = tokio::task::spawn_blocking(move || _ = LazyLock::force(&user.counted)).await;
        }
    }

    /// Whether the active model stores a vector for this user. Clicks do not change such a vector.
    pub(super) fn has_own_vector(&self) -> bool {
        self.stored.as_ref().is_some_and(|user| matches!(user.vectors[0], (_, Ok(Some(_)))))
    }
}

pub struct User {
    pub key: UserKey,
    /// The versions of the served models, each with the vector that it stores for this user.
    vectors: [(Option<i64>, StoredVector); 2],
    /// Some of their clicks are on items that have no key yet. Nothing tells when those get one, so they are not cached.
    pub(super) awaits_items: bool,
    /// Counted by the first answer that needs it, and so not by the task that all answers wait for.
    counted: LazyLock<Counted, Box<dyn FnOnce() -> Counted + Send>>,
    has_long_log: bool,
    /// The vector that was last served for their stored history.
    remembered: Mutex<Option<Arc<Remembered>>>,
}

/// What a person's events come to.
struct Counted {
    feedback: CountedFeedback,
    /// The items that their lists leave out, unless those are just the liked ones.
    hidden: Option<Box<[ItemKey]>>,
    hidden_set: Option<Box<FixedBitSet>>,
    /// The time of their newest event.
    last_event: Option<i64>,
    /// Why their log could not be read. It then counts as empty.
    damage: Option<Error>,
}

/// A served vector, with all that it depends on beside the user.
pub(super) struct Remembered {
    pub vector: Vec<f32>,
    pub model_version: i64,
    pub erased: Vec<Erased>,
    /// That of the new items, if the history has any.
    pub generation: Option<u64>,
}

impl Counted {
    fn of(logs: &PackedLogs, rules: &EventRules) -> Self {
        let events = logs.events();
        let log = events.as_deref().unwrap_or_default();
        let mut feedback = CountedFeedback::new(log, rules);
        // No model reads further back. One more gives the oldest of those its gap.
        let oldest_read = feedback.steps.iter().positions(|step| step.is_liked).nth_back(MAX_LOOKBACK);
        feedback.steps = feedback.steps.split_off(oldest_read.unwrap_or(0));
        let last_event = log.last().map(|event| event.time);

        let CountedFeedback { liked, only_seen, rules, .. } = &feedback;
        let hiding = liked.iter().filter(|&&item| rules.of(item).hides).chain(only_seen).copied();
        let hidden: Option<Box<[ItemKey]>> = (!rules.is_empty() || !only_seen.is_empty()).then(|| hiding.collect());
        let all_hidden = hidden.as_deref().unwrap_or(liked);
        let hidden_set = (all_hidden.len() >= MIN_ITEMS_FOR_SET)
            .then(|| Box::new(all_hidden.iter().map(|item| item.row()).collect()));
        Self { feedback, hidden, hidden_set, last_event, damage: events.err() }
    }
}

impl User {
    pub(super) fn new(
        StoredPerson { keys, logs, vectors: [in_active, in_rolled_out], awaits_items, .. }: StoredPerson,
        [active, rolled_out]: ServedModels,
        rules: Arc<EventRules>,
    ) -> Self {
        Self {
            key: keys.first().copied().unwrap_or(NO_KEY_YET),
            vectors: [(active, in_active), (rolled_out, in_rolled_out)],
            awaits_items,
            has_long_log: logs.bytes() >= MIN_SLOW_LOG_BYTES,
            counted: LazyLock::new(Box::new(move || Counted::of(&logs, &rules))),
            remembered: Mutex::default(),
        }
    }

    /// The vector that this model stores for them, with the key that it is under. Fails if that, or their log, is damaged.
    pub(super) fn vector_in(&self, model_version: i64) -> Result<Option<(UserKey, &[f32])>> {
        self.counted.damage.clone().map_or(Ok(()), Err)?;
        let Some((_, stored)) = self.vectors.iter().find(|(version, _)| *version == Some(model_version)) else {
            return Ok(None);
        };
        Ok(stored.as_ref().map_err(Error::clone)?.as_ref().map(|(key, vector)| (*key, &vector[..])))
    }

    pub fn history(&self) -> History<'_> {
        let feedback = &self.counted.feedback;
        History { items: &feedback.liked, rules: &feedback.rules, steps: &feedback.steps }
    }

    pub fn last_event(&self) -> Option<i64> {
        self.counted.last_event
    }

    pub fn leave_seen_out<'a>(&self, top: TopK<'a>) -> TopK<'a> {
        let Counted { feedback, hidden, hidden_set, .. } = &*self.counted;
        match hidden_set {
            Some(set) => top.without_set(set),
            None => top.without(hidden.as_deref().unwrap_or(&feedback.liked)),
        }
    }

    pub(super) fn remembered(&self) -> MutexGuard<'_, Option<Arc<Remembered>>> {
        self.remembered.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
