//! All that a client can observe of the audit users, through one stack or through none.

use std::collections::HashSet;

use rayon::prelude::*;
use recuse_compute::MatrixExt;
use recuse_core::dataset::{ItemKey, UserKey, without};
use recuse_core::erasure::{Decoys, NoiseKey, Stack, UserDecoys};
use recuse_core::numeric::Matrix;
use recuse_core::ranking::{LIST_LENGTH, RankingContext, Scored, items_of};

use tch::Tensor;

use crate::cohort::{Cohort, Movement};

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
    /// The probed items that no list would hold: those seen, and the decoys.
    pub left_out: Vec<ItemKey>,
    pub decoys: usize,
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
        let pooled = cohort.movement.as_ref().map(|movement| pool(movement, stack));
        let Some(ranking) = ranking else { return Self { vectors, pooled, folded_in: Vec::new(), lists: Vec::new() } };

        let probed = ranking.histories.most_popular(PROBED_ITEMS);
        let decoys = stack.and_then(Stack::decoys);
        let lists = |(row, &user): (usize, &UserKey)| {
            let client =
                Client { ranking, decoys, user, profile: cohort.profiles().row(row), served: vectors.row(row) };
            client.lists(&probed)
        };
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

fn pool(movement: &Movement, stack: Option<&Stack>) -> Matrix {
    let samples = &movement.samples.vectors;
    let serve =
        |base: &[f32]| stack.map_or_else(|| base.to_vec(), |stack| stack.apply(NoiseKey::folded_in(base, None), base));
    let served: Vec<_> = (0..samples.rows()).into_par_iter().map(|row| serve(samples.row(row))).collect();
    let by_user =
        Matrix::from_rows(samples.dim(), served).tensor().view([-1, movement.per_user as i64, samples.dim() as i64]);
    Matrix::from_tensor(&Tensor::cat(&[by_user.mean_dim(1, false, None), by_user.std_dim(1, false, false)], 1))
}

/// Asks for one user's lists, as the service would answer.
struct Client<'a> {
    ranking: RankingContext<'a>,
    decoys: Option<&'a Decoys>,
    user: UserKey,
    profile: &'a [f32],
    served: &'a [f32],
}

impl Client<'_> {
    fn lists(&self, probed: &[ItemKey]) -> UserLists {
        let history = &self.ranking.histories.seen(self.user);
        let wanted = self.ranking.holdout.of(self.user);
        let seen: HashSet<ItemKey> = history.iter().copied().collect();
        let drawn = self.decoys(history);
        let decoys: HashSet<ItemKey> =
            drawn.iter().flat_map(UserDecoys::all).filter(|item| !seen.contains(item)).collect();
        UserLists {
            long: self.list(history, LONG_LIST_LENGTH),
            left_out: probed.iter().copied().filter(|item| seen.contains(item) || decoys.contains(item)).collect(),
            decoys: decoys.len(),
            tested: (!wanted.is_empty()).then(|| items_of(&self.list(&without(history, wanted), LIST_LENGTH))),
        }
    }

    fn list(&self, seen: &[ItemKey], k: usize) -> Vec<Scored> {
        let decoys = self.decoys(seen);
        let withheld = |item| decoys.as_ref().is_some_and(|decoys| decoys.withholds(item));
        self.ranking.scorer.top_k_withholding(self.served, seen, &withheld, k)
    }

    /// The service draws by the user's digest. Their key gives other draws, with the same chances.
    fn decoys(&self, seen: &[ItemKey]) -> Option<UserDecoys<'_>> {
        Some(self.decoys?.for_user([self.user.0.into(), 0], self.profile, seen.len()))
    }
}
