//! The users of one training step, and the forms in which a network can ask for their items.

use std::iter::repeat_n;

use recuse_compute::indices;
use recuse_core::dataset::{Histories, ItemKey, UserKey};
use recuse_core::numeric::Rng;
use tch::Tensor;

use super::pairs::{GROUPS, Pairs};

/// How many of a user's newest items count as recent.
const RECENT: usize = 20;
/// A batch is this share of the data, within its bounds, so that small data still gets many steps.
const PAIR_BATCHES_PER_PASS: usize = 24;
const HISTORY_BATCHES_PER_PASS: usize = 8;
const MIN_PAIRS: usize = 1024;
const MIN_HISTORIES: usize = 64;
/// With fewer, a round's validation would cost more than its steps.
const MIN_STEPS_PER_ROUND: usize = 25;

/// A batch of windows has this share of the data in positions, within its bounds.
const WINDOW_BATCHES_PER_PASS: usize = 100;
const MIN_POSITIONS: usize = 320;
const USUAL_POSITIONS: usize = 2560;
/// Windows per shared sample of negatives.
pub const WINDOWS_PER_GROUP: usize = 4;
const MIN_LAST_ROUNDS: usize = 5;

#[derive(Clone, Copy)]
pub enum BatchSize {
    /// At most this many users, with one item each.
    Pairs(usize),
    /// At most this many users, with their whole histories.
    Histories(usize),
    /// Users with a stretch of `length` items each. A pass over the interactions takes `rounds_per_pass`, and the last rounds
    /// make at least `last_passes`.
    Windows { length: usize, rounds_per_pass: usize, last_passes: usize },
}

impl BatchSize {
    /// How often a user is drawn. The metrics weigh users evenly, but a long history has more windows to teach with.
    fn tickets(self, items: usize) -> usize {
        match self {
            _ if items == 0 => 0,
            Self::Windows { length, .. } => ((items / length) as f64).sqrt().round().max(1.0) as usize,
            Self::Pairs(_) | Self::Histories(_) => 1,
        }
    }
}

pub struct Sampler<'a> {
    train: &'a Histories,
    users: Vec<UserKey>,
    items: Vec<ItemKey>,
    size: usize,
    /// In which a share of the interactions is drawn, or each whole history twice.
    pub steps_per_round: usize,
    /// Of the last pass, over the interactions that were withheld.
    pub last_rounds: usize,
    /// Small data gets smaller batches, and a learning rate to match their noise.
    pub rate_factor: f64,
}

pub struct TrainingBatch<'a> {
    pub users: &'a [UserKey],
    pub train: &'a Histories,
    /// The items that anyone has.
    pub items: &'a [ItemKey],
    pub rng: &'a mut Rng,
}

impl<'a> Sampler<'a> {
    pub fn new(train: &'a Histories, batch: BatchSize) -> Self {
        let users: Vec<UserKey> =
            train.iter().flat_map(|(user, items)| repeat_n(user, batch.tickets(items.len()))).collect();
        let items = (0..).map(ItemKey).zip(train.item_counts()).filter(|&(_, count)| count > 0).map(|(item, _)| item);
        let (largest, size, draws_per_round) = match batch {
            BatchSize::Pairs(largest) => {
                let size =
                    (train.interactions() / PAIR_BATCHES_PER_PASS).clamp(MIN_PAIRS, largest).next_multiple_of(GROUPS);
                (largest, size, train.interactions() / 2)
            }
            BatchSize::Histories(largest) => {
                (largest, (users.len() / HISTORY_BATCHES_PER_PASS).clamp(MIN_HISTORIES, largest), 2 * users.len())
            }
            BatchSize::Windows { length, rounds_per_pass, .. } => {
                let positions = (train.interactions() / WINDOW_BATCHES_PER_PASS).clamp(MIN_POSITIONS, USUAL_POSITIONS);
                let size = (positions / length).next_multiple_of(WINDOWS_PER_GROUP);
                (size.max(USUAL_POSITIONS / length), size, train.interactions() / (rounds_per_pass * length))
            }
        };
        let steps_per_round = (draws_per_round / size).max(MIN_STEPS_PER_ROUND);
        // A round of windows reads little of the data, and the withheld interactions are the newest, which tell most.
        let last_rounds = match batch {
            BatchSize::Windows { length, last_passes, .. } => {
                last_passes * train.interactions() / (steps_per_round * size * length)
            }
            BatchSize::Pairs(_) | BatchSize::Histories(_) => 0,
        }
        .max(MIN_LAST_ROUNDS);
        let rate_factor = (size as f64 / largest as f64).sqrt();
        Self { train, items: items.collect(), users, size, steps_per_round, last_rounds, rate_factor }
    }

    pub fn draw(&self, rng: &mut Rng) -> Vec<UserKey> {
        (0..self.size).map(|_| self.users[rng.below(self.users.len())]).collect()
    }

    /// The histories for one round of a network that reads no weights: each item is kept by its share of the user's highest.
    /// `None` if all have the same.
    pub fn thinned(&self, rng: &mut Rng) -> Option<Histories> {
        let thin = |(user, items): (UserKey, &[ItemKey])| {
            let history = self.train.weighted(user);
            let highest = items.iter().map(|&item| history.weight(item)).fold(0.0, f32::max);
            items.iter().copied().filter(|&item| rng.uniform() * highest <= history.weight(item)).collect()
        };
        self.train.has_rules().then(|| self.train.with_rows(self.train.iter().map(thin).collect()))
    }

    pub fn batch<'b>(
        &'b self,
        users: &'b [UserKey],
        thinned: Option<&'b Histories>,
        rng: &'b mut Rng,
    ) -> TrainingBatch<'b> {
        TrainingBatch { users, train: thinned.unwrap_or(self.train), items: &self.items, rng }
    }
}

impl TrainingBatch<'_> {
    pub fn user_rows(&self) -> Tensor {
        indices(self.users.iter().map(|user| user.row()))
    }

    /// One of each user's items, and for each group `negatives` items to rank it against. `recent_share`
    /// of the positives come from the user's recent items, not from all of them.
    ///
    /// Negatives are any known items: rejecting a user's own would never end for a user who has them all.
    pub fn pairs(self, negatives: usize, recent_share: f32) -> Pairs {
        let users = self.user_rows();
        let rng = self.rng;
        let positive = |&user: &UserKey| {
            let items = self.train.of(user);
            let span = if rng.uniform() < recent_share { items.len().min(RECENT) } else { items.len() };
            items[items.len() - 1 - rng.below(span)].row()
        };
        let positives = indices(self.users.iter().map(positive));
        let negatives = indices((0..GROUPS * negatives).map(|_| self.items[rng.below(self.items.len())].row()));
        Pairs { users, positives, negatives }
    }

    /// Every interaction of the batch's users: the user's position in the batch, and the item.
    pub fn interactions(&self) -> impl Iterator<Item = (usize, ItemKey)> + Clone + use<'_> {
        self.users
            .iter()
            .enumerate()
            .flat_map(|(place, &user)| self.train.of(user).iter().map(move |&item| (place, item)))
    }
}
