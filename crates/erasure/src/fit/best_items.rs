//! The items that matter to a user: those near the top of their unerased list.

use itertools::Itertools;
use rayon::prelude::*;
use recuse_compute::MatrixExt;
use recuse_core::dataset::{ItemKey, UserKey};
use recuse_core::ranking::{RankingContext, items_of};
use tch::{Kind, Tensor};

use crate::cohort::Cohort;

/// Only a user's best few items can enter or leave their top 10.
pub const BEST_ITEMS: usize = 24;
/// The best items of this many users say which shifts of a vector matter.
const METRIC_USERS: usize = 1000;
/// The gradients of this many users are taken in one pass.
const GRADIENT_USERS: usize = 64;

/// The best unseen items of each of the cohort's first `users`.
pub fn best_items(cohort: &Cohort, users: usize, ranking: RankingContext) -> Vec<Vec<ItemKey>> {
    let best = |(row, &user): (usize, &UserKey)| {
        items_of(&ranking.scorer.top_k(cohort.vectors.row(row), ranking.histories.of(user), BEST_ITEMS))
    };
    cohort.users.par_iter().take(users).enumerate().map(best).collect()
}

/// The covariance of the scores' gradients: a shift of a vector matters as far as it moves these scores apart.
/// `None` where there are no scores to keep apart.
pub fn score_metric(cohort: &Cohort, ranking: RankingContext) -> Option<Tensor> {
    let lists = best_items(cohort, METRIC_USERS, ranking);
    let pairs =
        lists.iter().enumerate().flat_map(|(row, items)| items.iter().map(move |&item| (row, item))).collect_vec();
    let gradients = pairs.chunks(GRADIENT_USERS * BEST_ITEMS).map(|pairs| {
        let (rows, items): (Vec<_>, Vec<_>) = pairs.iter().copied().unzip();
        ranking.scorer.gradients(&cohort.vectors.select(rows), &items).tensor()
    });
    let gradients = (!pairs.is_empty()).then(|| Tensor::cat(&gradients.collect_vec(), 0))?;

    // Scaled to at most 1, since only its shape matters and its squares must fit an `f32`.
    let centred = &gradients - gradients.mean_dim(0, true, None);
    let largest = centred.abs().max().double_value(&[]);
    let scaled = (largest > 0.0).then(|| centred / largest)?;
    Some(scaled.tr().mm(&scaled).to_kind(Kind::Double))
}
