//! What the audit users are served, and what an erasure costs them.

use rayon::prelude::*;

use super::statistics::Estimate;
use crate::dataset::{ItemKey, UserKey, without};
use crate::erasure::{Base, Cohort, Stack};
use crate::numeric::{Matrix, mean, rounded};
use crate::ranking::{Impact, Outcome, Popularity, items_of, ndcg, overlap, recall, recommend};

const LIST_LENGTH: usize = 10;
/// A ratio of two NDCGs means little when it rests on fewer hits than this.
const FEWEST_HITS: usize = 10;

/// What a cohort is served through one stack.
pub struct Observed {
    pub vectors: Matrix,
    pub outcomes: Vec<Outcome>,
    /// NDCG@10, for the users who have withheld items.
    gains: Vec<f64>,
}

impl Observed {
    pub fn of(base: Base, cohort: &Cohort, stack: &Stack) -> Self {
        let observe = |(row, &user): (usize, &UserKey)| {
            let (served, history) = (stack.apply(user, cohort.vectors.row(row)), base.histories.of(user));
            let list = |seen: &[ItemKey]| items_of(&recommend(base.model, &served, seen, LIST_LENGTH));
            let wanted = base.model.holdout().of(user);
            let tested = (!wanted.is_empty()).then(|| list(&without(history, wanted)));
            let outcome =
                Outcome { list: list(history), recall: tested.as_ref().and_then(|list| recall(list, wanted)) };
            (served.into_vector(), (outcome, tested.map(|list| ndcg(&list, LIST_LENGTH, wanted))))
        };
        let (vectors, (outcomes, gains)): (Vec<_>, (Vec<_>, Vec<_>)) =
            cohort.users.par_iter().enumerate().map(observe).unzip();
        Self {
            vectors: Matrix::from_rows(base.model.width(), vectors),
            outcomes,
            gains: gains.into_iter().flatten().collect(),
        }
    }

    /// The same vectors with other lists, one for each user.
    pub fn listing(self, lists: impl Iterator<Item = Vec<ItemKey>>) -> Self {
        Self { outcomes: lists.map(|list| Outcome { list, recall: None }).collect(), ..self }
    }
}

pub struct Cost {
    /// Before and after.
    pub ndcg: [Option<f64>; 2],
    pub ndcg_kept: Option<Estimate>,
    pub in_sample: bool,
    pub ranked_users: usize,
    pub overlap: Option<f64>,
    pub impact: Impact,
}

impl Cost {
    pub fn of(base: Base, cohort: &Cohort, [before, after]: &[Observed; 2]) -> Self {
        let total =
            |gains: &[f64], counts: &[f64]| gains.iter().zip(counts).map(|(gain, count)| gain * count).sum::<f64>();
        let ratio = |counts: &[f64]| total(&after.gains, counts) / total(&before.gains, counts);
        let hits = before.gains.iter().filter(|&&gain| gain > 0.0).count();
        let overlaps = before.outcomes.iter().zip(&after.outcomes).map(|(old, new)| overlap(&old.list, &new.list));
        let popularity = Popularity { counts: &base.histories.item_counts(), users: base.histories.active_users() };
        let profiles: Vec<_> = cohort.users.iter().map(|&user| base.histories.of(user)).collect();
        Self {
            ndcg: [before, after].map(|side| mean(side.gains.iter().copied()).map(rounded)),
            ndcg_kept: (hits >= FEWEST_HITS).then(|| Estimate::bootstrap(before.gains.len(), ratio)),
            in_sample: base.model.holdout().in_sample,
            ranked_users: before.gains.len(),
            overlap: mean(overlaps).map(rounded),
            impact: Impact::of(popularity, &profiles, [&before.outcomes, &after.outcomes]),
        }
    }
}
