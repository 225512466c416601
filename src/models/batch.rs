//! The users of one training step, and the two forms in which a network can ask for their items.

use tch::Tensor;

use super::pairs::{GROUPS, Pairs};
use crate::dataset::{Histories, ItemKey, UserKey};
use crate::numeric::{Draws, indices};

/// How many of a user's newest items count as recent.
const RECENT: usize = 20;

#[derive(Clone, Copy)]
pub enum BatchSize {
    /// At most this many users, with one item each.
    Pairs(usize),
    /// At most this many users, with their whole histories.
    Histories(usize),
}

pub struct Sampler<'a> {
    train: &'a Histories,
    users: Vec<UserKey>,
    items: Vec<ItemKey>,
    size: usize,
    /// In which about half of the interactions are drawn, or each whole history twice.
    pub steps_per_round: usize,
    /// Small data gets smaller batches, and a learning rate to match their noise.
    pub rate_factor: f64,
}

pub struct Batch<'a> {
    pub users: &'a [UserKey],
    pub train: &'a Histories,
    /// The items that anyone has.
    pub items: &'a [ItemKey],
    pub draws: &'a mut Draws,
}

impl<'a> Sampler<'a> {
    pub fn new(train: &'a Histories, batch: BatchSize) -> Self {
        let users: Vec<UserKey> = train.iter().filter(|(_, items)| !items.is_empty()).map(|(user, _)| user).collect();
        let items = (0..).map(ItemKey).zip(train.item_counts()).filter(|&(_, count)| count > 0).map(|(item, _)| item);
        let (largest, size, draws_per_round) = match batch {
            BatchSize::Pairs(largest) => {
                let size = (train.interactions() / 24).clamp(1024, largest).next_multiple_of(GROUPS);
                (largest, size, train.interactions() / 2)
            }
            BatchSize::Histories(largest) => (largest, (users.len() / 8).clamp(64, largest), 2 * users.len()),
        };
        let (steps_per_round, rate_factor) = ((draws_per_round / size).max(25), (size as f64 / largest as f64).sqrt());
        Self { train, items: items.collect(), users, size, steps_per_round, rate_factor }
    }

    /// Users are drawn evenly, as the metrics weigh them.
    pub fn draw(&self, draws: &mut Draws) -> Vec<UserKey> {
        (0..self.size).map(|_| self.users[draws.below(self.users.len())]).collect()
    }

    pub fn batch<'b>(&'b self, users: &'b [UserKey], draws: &'b mut Draws) -> Batch<'b> {
        Batch { users, train: self.train, items: &self.items, draws }
    }
}

impl Batch<'_> {
    pub fn user_rows(&self) -> Tensor {
        indices(self.users.iter().map(|user| user.row()))
    }

    /// One of each user's items, and for each group `negatives` items to rank it against. `recent_share`
    /// of the positives come from the user's recent items, not from all of them.
    ///
    /// Negatives are any known items: rejecting a user's own would never end for a user who has them all.
    pub fn pairs(self, negatives: usize, recent_share: f32) -> Pairs {
        let (users, draws) = (self.user_rows(), self.draws);
        let positive = |&user: &UserKey| {
            let items = self.train.of(user);
            let span = if draws.uniform() < recent_share { items.len().min(RECENT) } else { items.len() };
            items[items.len() - 1 - draws.below(span)].row()
        };
        let positives = indices(self.users.iter().map(positive));
        let negatives = indices((0..GROUPS * negatives).map(|_| self.items[draws.below(self.items.len())].row()));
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
