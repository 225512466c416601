//! How a change to a recommender changed its lists, in the measures of Müllner et al. (2024).
//!
//! Audits, model comparisons and the privacy study all use this one implementation.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::popularity::Popularity;
use crate::dataset::ItemKey;
use crate::numeric::{mean, rounded};

/// The head of the catalogue, U_low and U_high are each one part in this many.
const FIFTH: usize = 5;

/// What one user got.
#[derive(Clone)]
pub struct Outcome {
    pub list: Vec<ItemKey>,
    /// Recall@10, if the user has withheld items.
    pub recall: Option<f64>,
}

/// A figure without the change and with it. Null where no user can be measured.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Shift {
    pub before: Option<f64>,
    pub after: Option<f64>,
    /// `after - before`.
    pub change: Option<f64>,
    /// `change` as a share of the size of `before`.
    pub relative_change: Option<f64>,
}

impl Shift {
    fn new([before, after]: [Option<f64>; 2]) -> Self {
        let change = before.zip(after).map(|(before, after)| after - before);
        let relative =
            change.zip(before).map(|(change, before)| change / before.abs()).filter(|share| share.is_finite());
        let [before, after, change, relative_change] =
            [before, after, change, relative].map(|figure| figure.map(rounded));
        Self { before, after, change, relative_change }
    }
}

/// How top-10 lists changed. An item's popularity is the share of users who have it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Impact {
    pub users: usize,
    /// The share of users whose top 10 is another set of items.
    pub impacted_share: Option<f64>,
    /// Between the two sets, averaged over the impacted users.
    pub jaccard_distance: Option<f64>,
    pub recall_at_10: Shift,
    /// Each impacted user's relative change in recall, averaged over those whose recall was not 0.
    pub delta_recall: Option<f64>,
    /// The mean popularity of the listed items.
    pub average_popularity: Shift,
    /// How much more popular the listed items are than the users' own, as a share of the latter.
    pub pop_lift: Shift,
    /// For U_low: the fifth of the users with the lowest share of the most popular fifth of the items.
    pub pop_lift_low: Shift,
    /// For U_high: the fifth with the highest share.
    pub pop_lift_high: Shift,
    /// `pop_lift_low - pop_lift_high`. Above 0, users with niche taste get more of the bias.
    pub disparate_impact: Shift,
}

/// The share of `before` that is still in `after`.
pub fn overlap(before: &[ItemKey], after: &[ItemKey]) -> f64 {
    match before.len() {
        0 => 1.0,
        length => shared(before, after) as f64 / length as f64,
    }
}

fn shared(left: &[ItemKey], right: &[ItemKey]) -> usize {
    left.iter().filter(|item| right.contains(item)).count()
}

fn jaccard_distance(left: &[ItemKey], right: &[ItemKey]) -> f64 {
    let union = left.len() + right.len() - shared(left, right);
    (union - shared(left, right)) as f64 / union.max(1) as f64
}

impl Impact {
    /// `profiles` and both `outcomes`, before and after, have one entry for each user.
    pub fn of(popularity: Popularity, profiles: &[&[ItemKey]], outcomes: [&[Outcome]; 2]) -> Self {
        let [before, after] = outcomes;
        let impacted = (before.iter().zip(after))
            .map(|(before, after)| (jaccard_distance(&before.list, &after.list), before.recall.zip(after.recall)))
            .filter(|&(distance, _)| distance > 0.0)
            .collect_vec();
        let recalls = impacted.iter().filter_map(|&(_, recalls)| recalls).filter(|&(before, _)| before > 0.0);

        let measurable =
            |&user: &usize| !profiles[user].is_empty() && outcomes.iter().all(|side| !side[user].list.is_empty());
        let everyone = by_taste(popularity, profiles, (0..profiles.len()).filter(measurable));
        let listed = |users: &[usize]| {
            outcomes.map(|side| mean(users.iter().filter_map(|&user| popularity.mean(&side[user].list))))
        };
        let lift = |users: &[usize]| {
            let own = mean(users.iter().filter_map(|&user| popularity.mean(profiles[user]))).filter(|&own| own > 0.0);
            listed(users).map(|listed| listed.zip(own).map(|(listed, own)| (listed - own) / own))
        };
        let group = everyone.len() / FIFTH;
        let low = lift(&everyone[..group]);
        let high = lift(&everyone[everyone.len() - group..]);
        Self {
            users: profiles.len(),
            impacted_share: (!before.is_empty()).then(|| rounded(impacted.len() as f64 / before.len() as f64)),
            jaccard_distance: mean(impacted.iter().map(|&(distance, _)| distance)).map(rounded),
            recall_at_10: Shift::new(outcomes.map(|side| mean(side.iter().filter_map(|one| one.recall)))),
            delta_recall: mean(recalls.map(|(before, after)| (after - before) / before)).map(rounded),
            average_popularity: Shift::new(listed(&everyone)),
            pop_lift: Shift::new(lift(&everyone)),
            pop_lift_low: Shift::new(low),
            pop_lift_high: Shift::new(high),
            disparate_impact: Shift::new([0, 1].map(|side| low[side].zip(high[side]).map(|(low, high)| low - high))),
        }
    }
}

/// `users` by the share of head items in their profiles, lowest first.
fn by_taste(popularity: Popularity, profiles: &[&[ItemKey]], users: impl Iterator<Item = usize>) -> Vec<usize> {
    let counts = popularity.counts;
    let ranked = (0..counts.len()).filter(|&row| counts[row] > 0).sorted_by_key(|&row| std::cmp::Reverse(counts[row]));
    let mut in_head = vec![false; counts.len()];
    let size = ranked.len().div_ceil(FIFTH);
    ranked.take(size).for_each(|row| in_head[row] = true);
    let share = |user: usize| mean(profiles[user].iter().map(|item| f64::from(in_head[item.row()]))).unwrap_or(0.0);
    users.map(|user| (share(user), user)).sorted_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, user)| user).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_measure_matches_a_case_worked_by_hand() {
        // Items 0 to 4 have the popularities 0.8, 0.4, 0.2, 0.2 and 0.1, and item 0 is the head.
        let popularity = Popularity { counts: &[8, 4, 2, 2, 1], users: 10 };
        let keys = |items: &[u32]| items.iter().copied().map(ItemKey).collect_vec();
        // Their mean popularities are 0.5, 0.1, 0.8, 0.5 and 0.6. User 1 is U_low, and user 2 is U_high.
        let profiles = [&[0, 2][..], &[4], &[0], &[0, 3], &[0, 1]].map(keys);
        let side =
            |users: [([u32; 2], Option<f64>); 5]| users.map(|(list, recall)| Outcome { list: keys(&list), recall });
        // The lists' popularities sum to 1.2 before, and to 1.8 after.
        let before =
            side([([1, 3], Some(0.5)), ([2, 3], Some(0.0)), ([1, 2], Some(1.0)), ([1, 4], Some(0.5)), ([2, 4], None)]);
        let after =
            side([([3, 1], Some(0.5)), ([0, 1], Some(0.5)), ([0, 2], Some(0.25)), ([1, 4], Some(0.5)), ([3, 4], None)]);
        let found = Impact::of(popularity, &profiles.each_ref().map(Vec::as_slice), [&before, &after]);

        let shift = |before: f64, after: f64| Shift::new([Some(before), Some(after)]);
        let expected = Impact {
            users: 5,
            // Another order is no impact. The distances of users 1, 2 and 4 are 1, 2/3 and 2/3.
            impacted_share: Some(0.6),
            jaccard_distance: Some(0.77778),
            recall_at_10: Shift {
                before: Some(0.5),
                after: Some(0.4375),
                change: Some(-0.0625),
                relative_change: Some(-0.125),
            },
            // Only user 2 is impacted and had any recall.
            delta_recall: Some(-0.75),
            average_popularity: shift(0.24, 0.36),
            pop_lift: Shift {
                before: Some(-0.52),
                after: Some(-0.28),
                change: Some(0.24),
                relative_change: Some(0.46154),
            },
            pop_lift_low: shift(1.0, 5.0),
            pop_lift_high: shift(-0.625, -0.375),
            disparate_impact: shift(1.625, 5.375),
        };
        assert_eq!(found, expected);
    }
}
