//! The pairwise ranking loss (BPR, Rendle et al. 2009).

use tch::{Kind, Tensor};

/// The users of a batch fall into this many groups, and each group shares its negatives.
pub const GROUPS: usize = 64;

/// Row numbers.
pub struct Pairs {
    pub users: Tensor,
    pub positives: Tensor,
    pub negatives: Tensor,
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
            users: users.index_select(0, &self.users),
            positives: items.index_select(0, &self.positives),
            negatives: items.index_select(0, &self.negatives),
        }
    }
}

/// Splits a batch's rows, or its negatives', into their groups.
pub fn by_group(rows: &Tensor) -> Tensor {
    rows.view([GROUPS as i64, -1, rows.size()[1]])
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
