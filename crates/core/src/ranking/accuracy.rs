//! Hit rate, NDCG and recall of withheld items, ranked among all the items that a user has not seen.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::scorer::Scorer;
use super::top_k::{AllItems, TopK, items_of};
use crate::dataset::{Histories, Holdout, ItemKey, Split, UserKey, UserVectors, without};

/// The length of the lists that accuracy and impact are measured on.
pub const LIST_LENGTH: usize = 10;
/// More users would sharpen no figure.
const MAX_CASES: usize = 25_000;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Accuracy {
    pub hr_at_5: f64,
    pub ndcg_at_5: f64,
    pub hr_at_10: f64,
    pub ndcg_at_10: f64,
}

/// One user's test: the list leaves out `seen`, and should hold `wanted`.
pub struct Case {
    user: UserKey,
    seen: Vec<ItemKey>,
    wanted: Vec<ItemKey>,
}

impl Case {
    /// Each user's last interaction.
    pub fn last_of(split: &Split) -> Vec<Self> {
        let seen = |user, validation| [split.train.of(user), &[validation]].concat();
        (split.withheld.iter())
            .map(|one| Self { user: one.user, seen: seen(one.user, one.validation), wanted: vec![one.test] })
            .collect()
    }

    /// For at most about `MAX_CASES` users.
    pub fn all_of(holdout: &Holdout, histories: &Histories) -> Vec<Self> {
        let case = |user| Self {
            user,
            seen: without(histories.of(user), holdout.of(user)),
            wanted: holdout.of(user).to_vec(),
        };
        let users = holdout.users();
        users.iter().copied().step_by(users.len().div_ceil(MAX_CASES).max(1)).map(case).collect()
    }
}

/// The NDCG of the first `k` items of `list`. `wanted` is not empty.
pub fn ndcg(list: &[ItemKey], k: usize, wanted: &[ItemKey]) -> f64 {
    let gain = |rank: usize| (rank as f64 + 2.0).log2().recip();
    let hits = list.iter().take(k).enumerate().filter(|(_, item)| wanted.contains(item));
    hits.fold(0.0, |sum, (rank, _)| sum + gain(rank)) / (0..k.min(wanted.len())).map(gain).sum::<f64>()
}

/// The share of `wanted` that is in `list`, if anything is wanted.
pub fn recall(list: &[ItemKey], wanted: &[ItemKey]) -> Option<f64> {
    (!wanted.is_empty()).then(|| list.iter().filter(|item| wanted.contains(item)).count() as f64 / wanted.len() as f64)
}

impl Accuracy {
    /// A user without a vector counts as a miss.
    pub fn of_vectors(users: &UserVectors, scorer: &dyn Scorer, cases: &[Case]) -> Option<Self> {
        Self::of(cases, |user, seen| list_for(users.get(user), scorer, seen, LIST_LENGTH))
    }

    pub fn of_most_popular(train: &Histories, cases: &[Case]) -> Option<Self> {
        let counts = train.item_counts();
        let filter = AllItems(train.items());
        Self::of(cases, |_, seen| items_of(&TopK::new(LIST_LENGTH, &filter).without(seen).most_popular(&counts, 1)))
    }

    /// `rank` gives a user's top ten, leaving out the history that it is handed. `None` without cases.
    pub fn of(cases: &[Case], rank: impl Fn(UserKey, &[ItemKey]) -> Vec<ItemKey> + Sync) -> Option<Self> {
        let gains = |case: &Case| {
            let list = rank(case.user, &case.seen);
            [5, LIST_LENGTH].map(|k| ndcg(&list, k, &case.wanted))
        };
        let gains: Vec<[f64; 2]> = cases.par_iter().map(gains).collect();
        let mean = |figure: fn(&[f64; 2]) -> f64| gains.iter().map(figure).sum::<f64>() / gains.len() as f64;
        (!gains.is_empty()).then(|| Self {
            hr_at_5: mean(|gains| f64::from(gains[0] > 0.0)),
            ndcg_at_5: mean(|gains| gains[0]),
            hr_at_10: mean(|gains| f64::from(gains[1] > 0.0)),
            ndcg_at_10: mean(|gains| gains[1]),
        })
    }
}

/// A user's best `k` items that are not `seen`; empty for a user without a vector.
pub fn list_for(vector: Option<&[f32]>, scorer: &dyn Scorer, seen: &[ItemKey], k: usize) -> Vec<ItemKey> {
    vector.map(|vector| items_of(&scorer.top_k(vector, seen, k))).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn accuracy_matches_a_case_worked_by_hand() {
        // Everyone is shown items 0 to 9; the test items stand first, third, seventh and nowhere.
        let rows = [0, 2, 6, 15].map(|test| [20, 21, 22, test].map(ItemKey).to_vec());
        let split = Split::leave_last_out(&Histories::new(rows.to_vec(), 23));
        let found = Accuracy::of(&Case::last_of(&split), |_, seen| {
            assert_eq!(seen, [20, 21, 22].map(ItemKey));
            (0..10).map(ItemKey).collect()
        });
        let expected =
            Accuracy { hr_at_5: 0.5, ndcg_at_5: 1.5 / 4.0, hr_at_10: 0.75, ndcg_at_10: (1.5 + 1.0 / 3.0) / 4.0 };
        assert_eq!(found, Some(expected));
    }

    #[test]
    fn several_wanted_items_are_scored_against_the_best_possible_list() {
        let list = [5, 6, 7].map(ItemKey);
        let wanted = [7, 5, 8, 9].map(ItemKey);
        assert_eq!(recall(&list, &wanted), Some(0.5));
        assert!((ndcg(&list, 3, &wanted) - 1.5 / (1.5 + 3f64.log2().recip())).abs() < 1e-12);
    }
}
