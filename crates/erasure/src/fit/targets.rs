//! What a fit must make the vectors independent of.

use recuse_compute::{MatrixExt, indices};
use recuse_core::dataset::Classes;
use recuse_core::erasure::Guard;
use recuse_core::numeric::Matrix;
use tch::{Kind, Tensor};

use super::whitening::{Whitening, leading};
use crate::cohort::Cohort;
use crate::logistic::Logistic;

/// scikit-learn's C = 0.1, for up to `TEACHER_DIM` dimensions. Wider vectors get more, or the teacher would recite the labels.
const TEACHER_PENALTY: f64 = 10.0;
const TEACHER_DIM: f64 = 32.0;
/// How much a user's own label counts beside the teacher: it holds what a linear teacher misses.
const LABEL_SHARE: f64 = 0.3;
/// About the deviation of a teacher's contrast.
const USUAL_DEVIATION: f64 = 0.5;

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
    pub fn labelled(cohort: &Cohort, classes: &Classes) -> Self {
        Self::new(indices(classes.among(&cohort.users).0), &classes.memberships(&cohort.users).tensor())
    }

    /// A linear classifier's probabilities, for everyone. They are what a vector gives away, with less
    /// of the labels' sampling noise, and they put the unlabelled users to work. It reads the mean of a user's
    /// samples, so that each is held against what all of them give away.
    pub fn soft_labels(cohort: &Cohort, classes: &Classes) -> Self {
        let rows = indices(classes.among(&cohort.users).0);
        let per_user = cohort.samples_per_user() as i64;
        let dim = cohort.vectors.dim() as i64;
        let means = cohort.samples().vectors.tensor().view([-1, per_user, dim]).mean_dim(1, false, None);
        let labels = classes.memberships(&cohort.users).tensor();

        // A mean is less noisy than one vector, and needs less of a penalty.
        let penalty = TEACHER_PENALTY * (dim as f64 / TEACHER_DIM).max(1.0) / (per_user as f64).sqrt();
        let predicted = Logistic::fit(&means.index_select(0, &rows), &labels, penalty).probabilities(&means);
        let correction = (labels - predicted.index_select(0, &rows)) * LABEL_SHARE;

        let mut targets = Self::new(indices(0..cohort.users.len()), &predicted.index_add(0, &rows, &correction));
        if classes.is_scale() {
            // Ranks have a third of the variance of two equal classes.
            targets.contrasts *= 3f64.sqrt();
        }
        targets
    }

    /// What a module's own guard reads from the vectors that its eraser leaves. It needs no label.
    pub fn guarded(erased: &Matrix, guard: &Guard) -> Self {
        let readings = erased.tensor().mm(&guard.proj_right.tensor().tr()).to_kind(Kind::Double);
        let contrasts = (&readings - readings.mean_dim(0, true, None)) * USUAL_DEVIATION;
        Self { rows: indices(0..erased.rows()), rank: contrasts.size()[1], contrasts }
    }

    /// From a cohort's rows to those of its samples, of which each user has `count`.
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

    /// One contrast for each concept direction, scaled so that every attribute weighs the same.
    pub fn reduced(&self, vectors: &Tensor, whitening: &Whitening) -> Tensor {
        let (_, mixtures) = self.concept_directions(vectors, whitening);
        (self.contrasts.mm(&mixtures) / (mixtures.size()[1].max(1) as f64).sqrt()).to_kind(Kind::Float)
    }

    pub fn is_capped(&self, dim: i64) -> bool {
        self.rank > max_directions(dim)
    }
}
