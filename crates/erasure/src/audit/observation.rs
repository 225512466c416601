//! All that a client can observe of the audit users, through one stack or through none.

use std::collections::HashSet;

use rayon::prelude::*;
use recuse_compute::MatrixExt;
use recuse_core::dataset::{ItemKey, UserKey, without};
use recuse_core::erasure::{NoiseKey, Stack};
use recuse_core::numeric::Matrix;
use recuse_core::ranking::{LIST_LENGTH, RankingContext, Scored, items_of};

use tch::Tensor;

use crate::cohort::Cohort;
use crate::series::Series;

const LONG_LIST_LENGTH: usize = 100;
/// How many of the most popular items a probe asks about.
const PROBED_ITEMS: usize = 500;

/// Each part has a row for each user of the cohort.
pub struct Observation {
    pub vectors: Matrix,
    /// The vectors that they would be served if they were new, where the model can make one.
    pub folded_in: Vec<Option<Vec<f32>>>,
    /// The mean of a user's vectors at different times, then their deviation. `None` if the vectors stand still.
    pub pooled: Option<Matrix>,
    /// Empty without a ranking context.
    pub lists: Vec<UserLists>,
}

pub struct UserLists {
    /// The top 100.
    pub long: Vec<Scored>,
    /// The probed items that no list would hold, since they were seen.
    pub left_out: Vec<ItemKey>,

    /// The top 10 that they would get had they not seen their withheld items, if they have any.
    pub tested: Option<Vec<ItemKey>>,
}

impl UserLists {
    pub fn short(&self) -> &[Scored] {
        &self.long[..self.long.len().min(LIST_LENGTH)]
    }
}

impl Observation {
    pub fn of(cohort: &Cohort, stack: Option<&Stack>, ranking: Option<RankingContext>) -> Self {
        let vectors = cohort.through(stack);
        let pooled = cohort.timeline.as_ref().map(|timeline| pool(timeline, stack));
        let Some(ranking) = ranking else { return Self { vectors, pooled, folded_in: Vec::new(), lists: Vec::new() } };

        let probed = ranking.histories.most_popular(PROBED_ITEMS);
        let lists = |(row, &user): (usize, &UserKey)| lists_of(user, vectors.row(row), ranking, &probed);
        let fold_in = |&user: &UserKey| {
            let base = ranking.fold_in?.fold_in(ranking.histories.of(user))?;
            Some(stack.map(|stack| stack.apply(NoiseKey::folded_in(&base, None), &base)).unwrap_or(base))
        };
        Self {
            lists: cohort.users.par_iter().enumerate().map(lists).collect(),
            folded_in: cohort.users.par_iter().map(fold_in).collect(),
            vectors,
            pooled,
        }
    }
}

fn pool(timeline: &Series, stack: Option<&Stack>) -> Matrix {
    let by_user =
        timeline.erased(|key, base| stack.map_or_else(|| base.to_vec(), |stack| stack.apply(key, base))).by_user();
    Matrix::from_tensor(&Tensor::cat(&[by_user.mean_dim(1, false, None), by_user.std_dim(1, false, false)], 1))
}

/// One user's lists, as the service would answer.
fn lists_of(user: UserKey, served: &[f32], ranking: RankingContext, probed: &[ItemKey]) -> UserLists {
    let history = &ranking.histories.seen(user);
    let wanted = ranking.holdout.of(user);
    let seen: HashSet<ItemKey> = history.iter().copied().collect();
    UserLists {
        long: ranking.scorer.top_k(served, history, LONG_LIST_LENGTH),
        left_out: probed.iter().copied().filter(|item| seen.contains(item)).collect(),
        tested: (!wanted.is_empty())
            .then(|| items_of(&ranking.scorer.top_k(served, &without(history, wanted), LIST_LENGTH))),
    }
}
