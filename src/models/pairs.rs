//! Batches for the pairwise ranking loss (BPR, Rendle et al. 2009).

use tch::{Kind, Tensor};

use crate::dataset::{Histories, UserKey};
use crate::numeric::{Draws, indices};

/// The users of a batch fall into this many groups, and each group shares its negatives.
const GROUPS: i64 = 64;
const NEGATIVES: i64 = 32;

pub struct PairSampler<'a> {
    train: &'a Histories,
    users: Vec<UserKey>,
    items: Vec<usize>,
    size: usize,
}

pub struct Pairs {
    pub users: Tensor,
    pub positives: Tensor,
    pub negatives: Tensor,
}

impl<'a> PairSampler<'a> {
    /// Batches hold at most `largest` pairs, and fewer where the data is small.
    pub fn new(train: &'a Histories, largest: usize) -> Self {
        Self {
            train,
            users: train.iter().filter(|(_, items)| !items.is_empty()).map(|(user, _)| user).collect(),
            items: (0..).zip(train.item_counts()).filter(|&(_, count)| count > 0).map(|(item, _)| item).collect(),
            size: (train.interactions() / 24).clamp(1024, largest).next_multiple_of(GROUPS as usize),
        }
    }

    /// The steps in which about half of the interactions are drawn.
    pub fn steps_per_round(&self) -> usize {
        (self.train.interactions() / self.size / 2).max(25)
    }

    /// Users are drawn evenly, as the metrics weigh them. Negatives are any known items: rejecting
    /// a user's own gains nothing measurable, and would never end for a user who has them all.
    pub fn draw(&self, draws: &mut Draws) -> Pairs {
        let users: Vec<UserKey> = (0..self.size).map(|_| self.users[draws.below(self.users.len())]).collect();
        let histories = users.iter().map(|&user| self.train.of(user));
        Pairs {
            positives: indices(histories.map(|items| items[draws.below(items.len())].row())),
            negatives: indices((0..GROUPS * NEGATIVES).map(|_| self.items[draws.below(self.items.len())])),
            users: indices(users.iter().map(|user| user.row())),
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
    pub fn look_up(&self, users: &Tensor, items: &Tensor) -> PairVectors {
        PairVectors {
            users: users.index_select(0, &self.users),
            positives: items.index_select(0, &self.positives),
            negatives: items.index_select(0, &self.negatives),
        }
    }
}

impl PairVectors {
    /// BPR's `-ln sigmoid(positive - negative)`, against the soft maximum of the group's negatives.
    /// A single random negative is nearly always easy, and leaves NDCG about a fifth lower.
    pub fn ranking_loss(&self) -> Tensor {
        let grouped = |vectors: &Tensor| vectors.view([GROUPS, -1, vectors.size()[1]]);
        let negative = grouped(&self.users).bmm(&grouped(&self.negatives).transpose(1, 2)).logsumexp(2, false);
        let positive = (&self.users * &self.positives).sum_dim_intlist(1, false, None);
        (negative.view(-1) - positive).softplus().mean(None)
    }

    /// The mean squared length of a user, plus that of a positive, plus that of a negative.
    pub fn squared_lengths(&self) -> Tensor {
        let mean = |vectors: &Tensor| (vectors * vectors).sum(Kind::Float) / vectors.size()[0] as f64;
        mean(&self.users) + mean(&self.positives) + mean(&self.negatives)
    }
}
