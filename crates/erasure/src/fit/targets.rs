//! Class memberships for the users of a cohort.

use recuse_compute::{MatrixExt, indices, one_hot};
use recuse_core::dataset::Classes;
use tch::{Kind, Tensor};

use crate::cohort::Cohort;
use crate::logistic::Logistic;

/// scikit-learn's C = 0.1.
const TEACHER_PENALTY: f64 = 10.0;
/// How much a user's own label counts beside the teacher: it holds what a linear teacher misses.
const LABEL_SHARE: f64 = 0.3;

pub struct Targets {
    /// The rows of the cohort that have memberships.
    pub rows: Tensor,
    /// One column for each class; each row sums to 1.
    pub memberships: Tensor,
}

impl Targets {
    /// The labels themselves, for the users who have one.
    pub fn labelled(cohort: &Cohort, classes: &Classes) -> Self {
        let (rows, truth) = classes.among(&cohort.users);
        Self { rows: indices(rows), memberships: one_hot(&truth, classes.count()) }
    }

    /// A linear classifier's probabilities, for everyone. They are what a vector gives away, with less
    /// of the labels' sampling noise, and they put the unlabelled users to work.
    pub fn soft_labels(cohort: &Cohort, classes: &Classes) -> Self {
        let vectors = cohort.vectors.tensor();
        let Self { rows, memberships: labels } = Self::labelled(cohort, classes);
        let predicted =
            Logistic::fit(&vectors.index_select(0, &rows), &labels, TEACHER_PENALTY).probabilities(&vectors);
        let correction = (labels - predicted.index_select(0, &rows)) * LABEL_SHARE;
        Self { memberships: predicted.index_add(0, &rows, &correction), rows: indices(0..cohort.users.len()) }
    }

    /// Centred, and scaled so that a small class weighs as much as a large one.
    pub fn contrasts(&self) -> Tensor {
        let prior = self.memberships.mean_dim(0, true, Kind::Double).clamp_min(1e-9);
        (&self.memberships - &prior) / prior.sqrt()
    }

    /// How many directions it takes to tell all the classes apart.
    pub fn rank(&self) -> i64 {
        self.memberships.size()[1] - 1
    }
}
