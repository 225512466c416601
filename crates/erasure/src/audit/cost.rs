//! What the audit users are listed, and what an erasure costs them.

use rayon::prelude::*;
use recuse_core::audit::Estimate;
use recuse_core::dataset::{ItemKey, UserKey, without};
use recuse_core::numeric::{Matrix, mean, rounded};
use recuse_core::ranking::{Impact, LIST_LENGTH, Outcome, Popularity, RankingContext, items_of, ndcg, overlap, recall};

use super::statistics::bootstrap;

/// A ratio of two NDCGs means little when it rests on fewer hits than this.
const MIN_HITS: usize = 10;

/// The top 10s of a cohort.
pub struct Lists {
    pub outcomes: Vec<Outcome>,
    /// NDCG@10, for the users who have withheld items.
    gains: Vec<f64>,
}

impl Lists {
    /// `vectors` has a row for each of `users`.
    pub fn of(ranking: RankingContext, users: &[UserKey], vectors: &Matrix) -> Self {
        let observe = |(row, &user): (usize, &UserKey)| {
            let list = |seen: &[ItemKey]| items_of(&ranking.scorer.top_k(vectors.row(row), seen, LIST_LENGTH));
            let history = ranking.histories.of(user);
            let wanted = ranking.holdout.of(user);
            let tested = (!wanted.is_empty()).then(|| list(&without(history, wanted)));
            let outcome =
                Outcome { list: list(history), recall: tested.as_ref().and_then(|list| recall(list, wanted)) };
            (outcome, tested.map(|list| ndcg(&list, LIST_LENGTH, wanted)))
        };
        let (outcomes, gains): (Vec<_>, Vec<_>) = users.par_iter().enumerate().map(observe).unzip();
        Self { outcomes, gains: gains.into_iter().flatten().collect() }
    }

    /// Lists that were made elsewhere.
    pub fn given(lists: impl Iterator<Item = Vec<ItemKey>>) -> Self {
        Self { outcomes: lists.map(|list| Outcome { list, recall: None }).collect(), gains: Vec::new() }
    }
}

/// The default is for an audit without lists.
#[derive(Default)]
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
    pub fn of(ranking: RankingContext, users: &[UserKey], [before, after]: [&Lists; 2]) -> Self {
        let total =
            |gains: &[f64], counts: &[f64]| gains.iter().zip(counts).map(|(gain, count)| gain * count).sum::<f64>();
        let ratio = |counts: &[f64]| total(&after.gains, counts) / total(&before.gains, counts);
        let hits = before.gains.iter().filter(|&&gain| gain > 0.0).count();
        let overlaps = before.outcomes.iter().zip(&after.outcomes).map(|(old, new)| overlap(&old.list, &new.list));
        let popularity =
            Popularity { counts: &ranking.histories.item_counts(), users: ranking.histories.active_users() };
        let profiles: Vec<_> = users.iter().map(|&user| ranking.histories.of(user)).collect();
        Self {
            ndcg: [before, after].map(|side| mean(side.gains.iter().copied()).map(rounded)),
            ndcg_kept: (hits >= MIN_HITS).then(|| bootstrap(before.gains.len(), ratio)),
            in_sample: ranking.holdout.in_sample,
            ranked_users: before.gains.len(),
            overlap: mean(overlaps).map(rounded),
            impact: Impact::of(popularity, &profiles, [&before.outcomes, &after.outcomes]),
        }
    }
}
