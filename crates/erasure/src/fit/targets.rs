//! What a fit must make the vectors independent of.

use recuse_compute::{MatrixExt, indices};
use recuse_core::dataset::{Classes, UserKey};
use tch::{Kind, Tensor};

use super::whitening::{Whitening, leading};
use crate::classifiers::Logistic;

/// scikit-learn's 1 / C, for up to `TEACHER_DIM` dimensions. Wider vectors get more, or the teacher would recite the labels.
const TEACHER_PENALTY: f64 = 3.0;
const TEACHER_DIM: f64 = 64.0;
/// A difference between the classes is real if it is this many times the largest that sampling error would give.
const SIGNIFICANCE: f64 = 1.25;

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
    /// vector is held against what all of them give away. A user's own label counts `label_share` beside the guess.
    pub fn soft_labels(users: &[UserKey], means: &Tensor, classes: &Classes, label_share: f64) -> Self {
        let rows = indices(classes.among(users).0);
        let labels = classes.memberships(users).tensor();
        let predicted = Self::guesses(users, means, classes);
        let correction = (labels - predicted.index_select(0, &rows)) * label_share;

        Self::new(indices(0..users.len()), &predicted.index_add(0, &rows, &correction))
    }

    /// Each user's class probabilities, by a logistic regression on their row of `inputs`.
    pub fn guesses(users: &[UserKey], inputs: &Tensor, classes: &Classes) -> Tensor {
        let labelled = inputs.index_select(0, &indices(classes.among(users).0));
        let penalty = TEACHER_PENALTY * (inputs.size()[1] as f64 / TEACHER_DIM).max(1.0);
        Logistic::fit(&labelled, &classes.memberships(users).tensor(), penalty).probabilities(inputs)
    }

    /// The directions in which the classes' means differ among `whitened` rows, strongest first, and how many of them
    /// are more than sampling error.
    pub fn differences(&self, whitened: &Tensor) -> (Tensor, i64) {
        let rows = self.rows.size()[0] as f64;
        let inputs = whitened.index_select(0, &self.rows);
        let cross_covariance = inputs.tr().mm(&self.contrasts.to_kind(Kind::Float)).to_kind(Kind::Double) / rows;
        let (directions, values, _) = cross_covariance.svd(true, true);

        // The largest singular value of a matrix of pure noise, by the Marchenko-Pastur law.
        let deviation = (self.contrasts.square().sum(None).double_value(&[]) / (rows * self.rank as f64)).sqrt();
        let by_chance = deviation * ((inputs.size()[1] as f64).sqrt() + (self.rank as f64 - 1.0).sqrt()) / rows.sqrt();
        (directions, values.gt(SIGNIFICANCE * by_chance).sum(None).int64_value(&[]).min(self.rank))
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
