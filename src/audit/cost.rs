//! What the audit users are served, and what an erasure costs them.

use rayon::prelude::*;

use super::statistics::{Estimate, rounded};
use crate::dataset::{ItemKey, UserKey};
use crate::erasure::{Base, Cohort, Stack};
use crate::numeric::Matrix;
use crate::ranking::{gain, overlap, popularity_lift, recommend};

const LIST_LENGTH: usize = 10;
/// A ratio of two NDCGs means little when it rests on fewer hits than this.
const FEWEST_HITS: usize = 10;

/// What a cohort is served through one stack.
pub struct Observed {
    pub vectors: Matrix,
    pub lists: Vec<Vec<ItemKey>>,
    /// NDCG@10, for the users who have withheld items.
    gains: Vec<f64>,
}

impl Observed {
    pub fn of(base: Base, cohort: &Cohort, stack: &Stack) -> Self {
        let observe = |(row, &user): (usize, &UserKey)| {
            let (served, history) = (stack.apply(user, cohort.vectors.row(row)), base.histories.of(user));
            let list = |seen: &[ItemKey]| recommend(base.model, &served, seen, LIST_LENGTH, |item| item);
            // Both withheld items are scored, which halves the variance of the ratio.
            let gain = base.model.withheld(user).map(|withheld| {
                let wanted = [withheld.validation, withheld.test];
                let list = list(&history.iter().copied().filter(|item| !wanted.contains(item)).collect::<Vec<_>>());
                (gain(&list, wanted[0]) + gain(&list, wanted[1])) / 2.0
            });
            (served.vector().to_vec(), (list(history).iter().map(|one| one.item).collect(), gain))
        };
        let (vectors, (lists, gains)): (Vec<_>, (Vec<_>, Vec<_>)) =
            cohort.users.par_iter().enumerate().map(observe).unzip();
        Self {
            vectors: Matrix::from_rows(base.model.width(), vectors),
            lists,
            gains: gains.into_iter().flatten().collect(),
        }
    }
}

/// Each pair is before and after.
pub struct Cost {
    pub ndcg: [Option<f64>; 2],
    pub ndcg_kept: Option<Estimate>,
    pub ranked_users: usize,
    pub overlap: Option<f64>,
    pub popularity_lift: [Option<f64>; 2],
}

impl Cost {
    pub fn of(base: Base, cohort: &Cohort, observed: &[Observed; 2]) -> Self {
        let [before, after] = observed;
        let total =
            |gains: &[f64], counts: &[f64]| gains.iter().zip(counts).map(|(gain, count)| gain * count).sum::<f64>();
        let ratio = |counts: &[f64]| total(&after.gains, counts) / total(&before.gains, counts);
        let hits = before.gains.iter().filter(|&&gain| gain > 0.0).count();
        let overlaps: Vec<f64> =
            before.lists.iter().zip(&after.lists).map(|(before, after)| overlap(before, after)).collect();
        let popularity = base.histories.popularity();
        let lift = |served: &Observed| {
            let histories = cohort.users.iter().map(|&user| base.histories.of(user));
            popularity_lift(&popularity, histories.zip(served.lists.iter().map(Vec::as_slice))).map(rounded)
        };
        Self {
            ndcg: [mean(&before.gains), mean(&after.gains)],
            ndcg_kept: (hits >= FEWEST_HITS).then(|| Estimate::bootstrap(before.gains.len(), ratio)),
            ranked_users: before.gains.len(),
            overlap: mean(&overlaps),
            popularity_lift: [lift(before), lift(after)],
        }
    }
}

fn mean(figures: &[f64]) -> Option<f64> {
    (!figures.is_empty()).then(|| rounded(figures.iter().sum::<f64>() / figures.len() as f64))
}
