//! Batches for the pairwise ranking loss (BPR, Rendle et al. 2009).

use tch::{Kind, Tensor};

use super::training::Pace;
use crate::dataset::{Histories, UserKey};
use crate::numeric::{Draws, indices};

/// The users of a batch fall into this many groups, and each group shares its negatives.
const GROUPS: i64 = 64;
/// How many of a user's newest items count as recent.
const RECENT: usize = 20;

pub struct PairSampler<'a> {
    train: &'a Histories,
    users: Vec<UserKey>,
    items: Vec<usize>,
    size: usize,
    negatives: usize,
    recent_share: f32,
}

pub struct Pairs {
    pub users: Vec<UserKey>,
    positives: Tensor,
    negatives: Tensor,
}

impl<'a> PairSampler<'a> {
    pub fn new(train: &'a Histories, pace: &Pace) -> Self {
        Self {
            train,
            users: train.iter().filter(|(_, items)| !items.is_empty()).map(|(user, _)| user).collect(),
            items: (0..).zip(train.item_counts()).filter(|&(_, count)| count > 0).map(|(item, _)| item).collect(),
            size: (train.interactions() / 24).clamp(1024, pace.largest_batch).next_multiple_of(GROUPS as usize),
            negatives: pace.negatives,
            recent_share: pace.recent_share,
        }
    }

    pub fn batch_size(&self) -> usize {
        self.size
    }

    /// The steps in which about half of the interactions are drawn.
    pub fn steps_per_round(&self) -> usize {
        (self.train.interactions() / self.size / 2).max(25)
    }

    /// Users are drawn evenly, as the metrics weigh them. Negatives are any known items: rejecting
    /// a user's own would never end for a user who has them all.
    pub fn draw(&self, draws: &mut Draws) -> Pairs {
        let users: Vec<UserKey> = (0..self.size).map(|_| self.users[draws.below(self.users.len())]).collect();
        let positive = |&user: &UserKey| {
            let items = self.train.of(user);
            let span = if draws.uniform() < self.recent_share { items.len().min(RECENT) } else { items.len() };
            items[items.len() - 1 - draws.below(span)].row()
        };
        Pairs {
            positives: indices(users.iter().map(positive)),
            negatives: indices(
                (0..GROUPS as usize * self.negatives).map(|_| self.items[draws.below(self.items.len())]),
            ),
            users,
        }
    }
}

/// The vectors of a batch.
pub struct PairVectors {
    pub users: Tensor,
    pub positives: Tensor,
    pub negatives: Tensor,
}

impl Pairs {
    pub fn look_up(&self, [users, items]: &[Tensor; 2]) -> PairVectors {
        PairVectors {
            users: users.index_select(0, &indices(self.users.iter().map(|user| user.row()))),
            positives: items.index_select(0, &self.positives),
            negatives: items.index_select(0, &self.negatives),
        }
    }
}

/// Splits a batch's rows, or its negatives', into their groups.
pub fn by_group(rows: &Tensor) -> Tensor {
    rows.view([GROUPS, -1, rows.size()[1]])
}

/// BPR's `-ln sigmoid(positive - negative)`, against the soft maximum of the group's negatives.
/// A single random negative is nearly always easy, and teaches little.
pub fn soft_maximum_loss(positive: &Tensor, negatives: &Tensor) -> Tensor {
    (negatives.logsumexp(2, false).view(-1) - positive).softplus().mean(None)
}

impl PairVectors {
    /// For scores that are dot products.
    pub fn ranking_loss(&self) -> Tensor {
        let negatives = by_group(&self.users).bmm(&by_group(&self.negatives).transpose(1, 2));
        soft_maximum_loss(&(&self.users * &self.positives).sum_dim_intlist(1, false, None), &negatives)
    }

    /// The mean squared length of a user, plus that of a positive, plus that of a negative.
    pub fn squared_lengths(&self) -> Tensor {
        let mean = |vectors: &Tensor| (vectors * vectors).sum(Kind::Float) / vectors.size()[0] as f64;
        mean(&self.users) + mean(&self.positives) + mean(&self.negatives)
    }
}
