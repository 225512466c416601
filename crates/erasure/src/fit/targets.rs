//! What a fit must make the vectors independent of.

use recuse_compute::{MatrixExt, indices};
use recuse_core::dataset::{Classes, UserKey};

use recuse_core::numeric::Matrix;
use tch::{Kind, Tensor};

use super::whitening::{Whitening, leading};

use crate::logistic::Logistic;

/// scikit-learn's 1 / C, for up to `TEACHER_DIM` dimensions. Wider vectors get more, or the teacher would recite the labels.
const TEACHER_PENALTY: f64 = 3.0;
const TEACHER_DIM: f64 = 64.0;
/// How much a user's own label counts beside the teacher: it holds what a linear teacher misses.
const LABEL_SHARE: f64 = 0.3;

/// Each class but one costs a dimension, and 136 countries would leave none to recommend with.
fn max_directions(dim: i64) -> i64 {
    (dim / 8).max(2).min(dim - 1).max(1)
}

pub struct Targets {
    /// The rows of the cohort that have contrasts.
    pub rows: Tensor,
    /// Centred, and scaled so that a small class weighs as much as a large one.
    pub contrasts: Tensor,
    /// How many directions it takes to tell all the classes apart.
    pub rank: i64,
}

impl Targets {
    /// `memberships` has a column for each class, and rows that sum to 1.
    pub fn new(rows: Tensor, memberships: &Tensor) -> Self {
        let prior = memberships.mean_dim(0, true, Kind::Double).clamp_min(1e-9);
        Self { rows, contrasts: (memberships - &prior) / prior.sqrt(), rank: memberships.size()[1] - 1 }
    }

    /// The labels themselves, for the users who have one.
    pub fn labelled(users: &[UserKey], classes: &Classes) -> Self {
        Self::new(indices(classes.among(users).0), &classes.memberships(users).tensor())
    }

    /// A linear classifier's probabilities, for everyone. They are what the vectors give away, with less of the labels'
    /// sampling noise, and they put the unlabelled users to work. `means` has each user's mean vector, so that every
    /// vector is held against what all of them give away.
    pub fn soft_labels(users: &[UserKey], means: &Tensor, classes: &Classes) -> Self {
        let rows = indices(classes.among(users).0);
        let labels = classes.memberships(users).tensor();
        let penalty = TEACHER_PENALTY * (means.size()[1] as f64 / TEACHER_DIM).max(1.0);
        let predicted = Logistic::fit(&means.index_select(0, &rows), &labels, penalty).probabilities(means);
        let correction = (labels - predicted.index_select(0, &rows)) * LABEL_SHARE;

        Self::new(indices(0..users.len()), &predicted.index_add(0, &rows, &correction))
    }

    /// What a module's stored concept reads from `means`. It needs no label.
    pub fn read_by(concept: &Matrix, means: &Tensor) -> Self {
        let readings = means.mm(&concept.tensor().tr()).to_kind(Kind::Double);
        let contrasts = &readings - readings.mean_dim(0, true, None);
        Self { rows: indices(0..means.size()[0] as usize), rank: contrasts.size()[1], contrasts }
    }

    /// From a cohort's rows to those of a series, in which each user has `count`.
    pub fn repeated(self, count: usize) -> Self {
        let rows = (self.rows.unsqueeze(1) * count as i64 + indices(0..count)).view(-1);
        Self { rows, contrasts: self.contrasts.repeat_interleave_self_int(count as i64, 0, None), ..self }
    }

    /// The whitened directions that tell most about the classes, and the matching mixtures of contrasts.
    pub fn concept_directions(&self, vectors: &Tensor, whitening: &Whitening) -> (Tensor, Tensor) {
        let (directions, mixtures) =
            leading(&whitening.cross_covariance(&vectors.index_select(0, &self.rows), &self.contrasts));
        let kept = directions.size()[1].min(self.rank).min(max_directions(vectors.size()[1]));
        (directions.narrow(1, 0, kept), mixtures.narrow(1, 0, kept))
    }

    /// One contrast for each concept direction. Their variances sum to 1, so that every attribute weighs the same.
    pub fn reduced(&self, vectors: &Tensor, whitening: &Whitening) -> Tensor {
        let (_, mixtures) = self.concept_directions(vectors, whitening);
        let contrasts = self.contrasts.mm(&mixtures);
        let variance = contrasts.square().sum(None) / contrasts.size()[0] as f64;
        (contrasts / variance.sqrt().clamp_min(1e-12)).to_kind(Kind::Float)
    }

    pub fn is_capped(&self, dim: i64) -> bool {
        self.rank > max_directions(dim)
    }
}
