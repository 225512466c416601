//! What an erasure costs the audit users.

use itertools::Itertools;
use recuse_core::audit::{ClassCost, Estimate};
use recuse_core::dataset::{Classes, UserKey};
use recuse_core::numeric::{mean, rounded};
use recuse_core::ranking::{Impact, LIST_LENGTH, Outcome, Popularity, RankingContext, items_of, ndcg, overlap, recall};

use super::bootstrap::Resamples;
use super::observation::UserLists;

/// A ratio of two NDCGs means little when it rests on fewer hits than this.
const MIN_HITS: usize = 10;

/// The default is for an audit without lists.
#[derive(Default)]
pub struct Cost {
    /// Before and after.
    pub ndcg: [Option<f64>; 2],
    pub ndcg_kept: Option<Estimate>,
    pub by_class: Vec<ClassCost>,
    pub in_sample: bool,
    pub ranked_users: usize,
    pub overlap: Option<f64>,

    pub impact: Impact,
}

/// One user's NDCG@10, before and after.
struct Gain {
    user: UserKey,
    ndcg: [f64; 2],
}

impl Cost {
    /// Both `lists`, before and after, have an entry for each of `users`.
    pub fn of(ranking: RankingContext, users: &[UserKey], classes: &Classes, lists: [&[UserLists]; 2]) -> Self {
        let gain = |(row, &user): (usize, &UserKey)| {
            let [before, after] = lists.map(|lists| lists[row].tested.as_ref());
            Some(Gain { user, ndcg: [before?, after?].map(|list| ndcg(list, LIST_LENGTH, ranking.holdout.of(user))) })
        };
        let gains = users.iter().enumerate().filter_map(gain).collect_vec();
        let class_cost = |(class, name): (usize, &String)| ClassCost {
            class: name.clone(),
            ndcg_kept: share_kept(gains.iter().filter(|gain| classes.of(gain.user) == Some(class))),
        };

        let outcome = |(&user, lists): (&UserKey, &UserLists)| Outcome {
            list: items_of(lists.short()),
            recall: lists.tested.as_ref().and_then(|list| recall(list, ranking.holdout.of(user))),
        };
        let [before, after] = lists.map(|lists| users.iter().zip(lists).map(outcome).collect_vec());
        let overlaps = before.iter().zip(&after).map(|(old, new)| overlap(&old.list, &new.list));

        let popularity =
            Popularity { counts: &ranking.histories.item_counts(), users: ranking.histories.active_users() };
        let profiles = users.iter().map(|&user| ranking.histories.of(user)).collect_vec();
        Self {
            ndcg: [0, 1].map(|side| mean(gains.iter().map(|gain| gain.ndcg[side])).map(rounded)),
            ndcg_kept: share_kept(gains.iter()),
            by_class: classes.names.iter().enumerate().map(class_cost).collect(),
            in_sample: ranking.holdout.in_sample,
            ranked_users: gains.len(),
            overlap: mean(overlaps).map(rounded),

            impact: Impact::of(popularity, &profiles, [&before, &after]),
        }
    }
}

fn share_kept<'a>(gains: impl Iterator<Item = &'a Gain>) -> Option<Estimate> {
    let gains = gains.map(|gain| gain.ndcg).collect_vec();
    let total =
        |side: usize, counts: &[f64]| gains.iter().zip(counts).map(|(gain, count)| gain[side] * count).sum::<f64>();
    let hits = gains.iter().filter(|[before, _]| *before > 0.0).count();
    (hits >= MIN_HITS).then(|| Resamples::of(gains.len()).estimate(|counts| total(1, counts) / total(0, counts)))
}
