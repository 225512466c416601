//! All that a client can observe of the audit users, through one eraser or through none.

use itertools::Itertools;
use rayon::prelude::*;
use recuse_core::audit::LONG_LIST_LENGTH;
use recuse_core::dataset::{ItemKey, UserKey, without};
use recuse_core::erasure::{NoiseKey, Step};
use recuse_core::numeric::Matrix;
use recuse_core::ranking::{LIST_LENGTH, RankingContext, Scored, items_of};

use crate::cohort::Cohorts;
use crate::series::Series;

/// Each part has a row for each audit user.
pub struct Observation {
    pub vectors: Matrix,
    /// The vectors that they would be served if they were new, where the model can make one.
    pub folded_in: Vec<Option<Vec<f32>>>,
    /// The mean of a user's vectors at different times, then their deviation. Only the watched users have a row.
    pub pooled: Option<Matrix>,
    /// Empty without a ranking context.
    pub lists: Vec<UserLists>,
}

pub struct UserLists {
    /// The top 100.
    pub long: Vec<Scored>,
    /// The top 10 that they would get had they not seen their withheld items, if they have any.
    pub tested: Option<Vec<ItemKey>>,
}

impl UserLists {
    pub fn short(&self) -> &[Scored] {
        &self.long[..self.long.len().min(LIST_LENGTH)]
    }
}

impl Observation {
    pub fn of(cohorts: &Cohorts, steps: &[Step], ranking: Option<RankingContext>) -> Self {
        let cohort = &cohorts.audit;
        let vectors = cohort.through(steps);
        let pooled = cohorts.watched.timeline.as_ref().map(|timeline| timeline.pooled(steps));
        let Some(ranking) = ranking else { return Self { vectors, pooled, folded_in: Vec::new(), lists: Vec::new() } };

        let lists = |(row, &user): (usize, &UserKey)| lists_of(user, vectors.row(row), ranking);
        let fold_in = |&user: &UserKey| {
            let base = ranking.fold_in?.fold_in(ranking.histories.weighted(user))?;
            Some(Step::apply_all(steps, NoiseKey::folded_in(&base, None), &base))
        };
        Self {
            lists: cohort.users.par_iter().enumerate().map(lists).collect(),
            folded_in: cohort.users.par_iter().map(fold_in).collect(),
            vectors,
            pooled,
        }
    }
}

/// One user's lists, as the service would answer.
fn lists_of(user: UserKey, served: &[f32], ranking: RankingContext) -> UserLists {
    let history = &ranking.histories.seen(user);
    let wanted = ranking.holdout.of(user);
    UserLists {
        long: ranking.scorer.top_k(served, history, LONG_LIST_LENGTH),
        tested: (!wanted.is_empty())
            .then(|| items_of(&ranking.scorer.top_k(served, &without(history, wanted), LIST_LENGTH))),
    }
}

/// Some users' answers at each point of their timelines.
pub struct Answers {
    pub users: Vec<UserKey>,
    pub vectors: Series,
    /// The top 100s. Empty without a ranking context.
    pub lists: Vec<Vec<ItemKey>>,
}

impl Answers {
    pub fn of(users: &[UserKey], timeline: &Series, steps: &[Step], ranking: Option<RankingContext>) -> Self {
        let vectors = timeline.after(steps);
        let served = &vectors.points;
        let lists = |ranking: RankingContext| {
            let list = |row: usize| {
                let seen = served.seen(row, ranking.histories.of(users[row / timeline.per_user]));
                items_of(&ranking.scorer.top_k(served.vectors.row(row), seen, LONG_LIST_LENGTH))
            };
            (0..timeline.rows()).into_par_iter().map(list).collect()
        };
        Self { lists: ranking.map(lists).unwrap_or_default(), vectors, users: users.to_vec() }
    }

    pub fn long_lists(&self) -> impl Iterator<Item = &[ItemKey]> {
        self.lists.iter().map(Vec::as_slice)
    }

    pub fn short_lists(&self) -> impl Iterator<Item = &[ItemKey]> {
        self.lists.iter().map(|list| &list[..list.len().min(LIST_LENGTH)])
    }

    /// For each user, the items in all their top-10 places.
    pub fn shown(&self) -> Vec<Vec<ItemKey>> {
        let lists = self.short_lists().collect_vec();
        lists.chunks((lists.len() / self.users.len().max(1)).max(1)).map(<[_]>::concat).collect()
    }
}
