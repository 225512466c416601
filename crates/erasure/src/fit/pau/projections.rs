//! The candidates that take whole directions out of the vectors. They are worked out in whitened space.

use itertools::Itertools;
use recuse_compute::{MatrixExt, identity_like};
use recuse_core::erasure::Step;
use recuse_core::numeric::Matrix;
use recuse_core::ranking::RankingContext;
use tch::{Kind, Tensor};

use super::accuracy::Accuracy;
use super::goal::Goal;
use crate::cohort::Cohort;
use crate::fit::targets::Targets;
use crate::fit::whitening::{Whitening, basis};

/// Vectors with more axes than this lose those that rank next to nothing. Each such axis adds to the error of every
/// estimated direction, and that error is what a projection leaves.
const MAX_WHOLE_AXES: i64 = 64;
/// The dropped axes hold this share of the scores' variance, for each share of NDCG in the budget: 3% at strength 1.
const DROPPED_PER_LOSS: f64 = 0.25;
/// The scores' variance is taken over this many items.
const SCORED_ITEMS: usize = 8192;

/// The whitened space of a cohort's own vectors, split into what has been removed and what is left.
pub struct Removal {
    whitening: Whitening,
    /// Orthonormal columns, in whitened coordinates.
    removed: Tensor,
    /// The direction in which the classes' means differ most, even if only by chance.
    likeliest: Tensor,
}

impl Removal {
    /// It starts with the axes of wide vectors that matter least to the lists.
    pub fn of(cohort: &Cohort, ranking: Option<RankingContext>, accuracy: &Accuracy, aim: f64) -> Self {
        let whitening = Whitening::of(&cohort.own_series().points.vectors.tensor());
        let mut removed = whitening.restore.narrow(1, 0, 0);
        if whitening.axes() > MAX_WHOLE_AXES {
            let gradients = score_gradients(cohort, ranking, accuracy).mm(&whitening.restore.tr());
            let (variances, axes) = gradients.tr().mm(&gradients).linalg_eigh("L");
            let allowed = variances.sum(None) * (DROPPED_PER_LOSS * (1.0 - aim));
            removed = axes.narrow(1, 0, variances.cumsum(0, None).lt_tensor(&allowed).sum(None).int64_value(&[]));
        }
        Self { whitening, likeliest: removed.shallow_clone(), removed }
    }

    /// LEACE, for the directions in which the classes' means differ by more than sampling error. Also returns, for each
    /// goal, the probabilities that a classifier of those directions gives each user, if there are any.
    pub fn remove_means(&mut self, cohort: &Cohort, goals: &[Goal]) -> Vec<Option<Matrix>> {
        let means = self.coordinates(&cohort.own_series().means());
        let left_axes = self.left_axes();
        let among_means = Whitening::of(&means.mm(&left_axes.to_kind(Kind::Float)));
        let to_whitened = left_axes.mm(&among_means.restore.tr());
        let means = among_means.project(&means.mm(&left_axes.to_kind(Kind::Float)), &among_means.whiten);

        let mut found = Vec::new();
        let mut guesses = Vec::new();
        for Goal { classes, .. } in goals {
            let (directions, significant) = Targets::labelled(&cohort.users, classes).differences(&means);
            let readings = means.mm(&directions.narrow(1, 0, significant).to_kind(Kind::Float));
            let guess = || Matrix::from_tensor(&Targets::guesses(&cohort.users, &readings, classes));
            guesses.push((significant > 0).then(guess));
            found.push((to_whitened.mm(&directions), significant));
        }
        let likeliest = found.iter().map(|(directions, _)| directions.slice(1, 0, 1, 1));
        self.likeliest = basis(&Tensor::cat(&likeliest.collect_vec(), 1));
        let significant = found.iter().map(|(directions, significant)| directions.narrow(1, 0, *significant));
        self.remove(&Tensor::cat(&significant.collect_vec(), 1));
        guesses
    }

    /// `directions` are columns in whitened coordinates.
    pub fn remove(&mut self, directions: &Tensor) {
        self.removed = basis(&Tensor::cat(&[&self.removed, directions], 1));
    }

    /// An orthonormal basis of the whitened directions that have not been removed.
    pub fn left_axes(&self) -> Tensor {
        let (_, axes) = self.removed.mm(&self.removed.tr()).linalg_eigh("L");
        axes.narrow(1, 0, self.whitening.axes() - self.removed.size()[1])
    }

    pub fn coordinates(&self, vectors: &Tensor) -> Tensor {
        self.whitening.project(vectors, &self.whitening.whiten)
    }

    /// Where nothing has been removed, the likeliest direction goes: an erasure never leaves the vectors as they were.
    pub fn freeze(&self) -> Step {
        let removed = if self.removed.numel() > 0 { &self.removed } else { &self.likeliest };
        Step::Projection(self.whitening.projection(removed))
    }
}

/// Rows whose products with a shift of a vector are the changes of its scores, less what all scores share.
/// Without items, every coordinate counts alike.
fn score_gradients(cohort: &Cohort, ranking: Option<RankingContext>, accuracy: &Accuracy) -> Tensor {
    let items = accuracy.items().into_iter().take(SCORED_ITEMS).collect_vec();
    let Some(ranking) = ranking.filter(|_| items.len() > 1) else {
        return identity_like(&cohort.vectors.select([0]).tensor().tr()).to_kind(Kind::Double);
    };
    let vectors = cohort.vectors.select((0..cohort.users.len()).cycle().take(items.len()));
    let gradients = ranking.scorer.gradients(&vectors, &items).tensor().to_kind(Kind::Double);
    &gradients - gradients.mean_dim(0, true, None)
}
