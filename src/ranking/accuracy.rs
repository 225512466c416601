//! Hit rate and NDCG of one withheld item per user, ranked among all the items they have not seen.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Scored, most_popular, recommend};
use crate::dataset::{ItemKey, Split, UserKey, Withheld};
use crate::erasure::Stack;
use crate::models::Model;

/// Early stopping looks this far down a list, since NDCG@10 is too noisy to steer by.
const VALIDATION_DEPTH: usize = 50;
/// Validation scores at most about this many pairs of a user and an item.
const VALIDATION_PAIRS: usize = 30_000_000;
const FEWEST_VALIDATION_USERS: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Accuracy {
    pub hr_at_5: f64,
    pub ndcg_at_5: f64,
    pub hr_at_10: f64,
    pub ndcg_at_10: f64,
}

/// A list's NDCG when `wanted` is its only relevant item.
pub fn gain(list: &[Scored], wanted: ItemKey) -> f64 {
    list.iter().position(|one| one.item == wanted).map_or(0.0, |rank| (rank as f64 + 2.0).log2().recip())
}

impl Accuracy {
    /// Scores the test items. `rank` gives a user's top ten, leaving out the items it is handed.
    pub fn of(split: &Split, rank: impl Fn(UserKey, &[ItemKey]) -> Vec<Scored> + Sync) -> Option<Self> {
        let gains = |one: &Withheld| {
            let list = rank(one.user, &[split.train.of(one.user), &[one.validation]].concat());
            [5, 10].map(|k| gain(&list[..k.min(list.len())], one.test))
        };
        let gains: Vec<[f64; 2]> = split.withheld.par_iter().map(gains).collect();
        let mean = |figure: fn(&[f64; 2]) -> f64| gains.iter().map(figure).sum::<f64>() / gains.len() as f64;
        (!gains.is_empty()).then(|| Self {
            hr_at_5: mean(|gains| gains[0].ceil()),
            ndcg_at_5: mean(|gains| gains[0]),
            hr_at_10: mean(|gains| gains[1].ceil()),
            ndcg_at_10: mean(|gains| gains[1]),
        })
    }
}

fn list(model: &Model, stack: &Stack, user: UserKey, seen: &[ItemKey], k: usize) -> Vec<Scored> {
    let list = |vector| recommend(model, &stack.apply(user, vector), seen, k, |item| item);
    model.base_vector(user).map(list).unwrap_or_default()
}

pub fn test(model: &Model, stack: &Stack, split: &Split) -> Option<Accuracy> {
    Accuracy::of(split, |user, seen| list(model, stack, user, seen, 10))
}

pub fn test_most_popular(split: &Split) -> Option<Accuracy> {
    let popularity = split.train.popularity();
    Accuracy::of(split, |_, seen| most_popular(&popularity, seen, 10, |item| item))
}

/// NDCG of the validation items, or `None` if there are none.
pub fn validate(model: &Model, split: &Split) -> Option<f64> {
    let users = (VALIDATION_PAIRS / split.train.items()).max(FEWEST_VALIDATION_USERS);
    let gains: Vec<f64> = (split.withheld.par_iter().step_by(split.withheld.len().div_ceil(users).max(1)))
        .map(|one| {
            gain(&list(model, &Stack::default(), one.user, split.train.of(one.user), VALIDATION_DEPTH), one.validation)
        })
        .collect();
    (!gains.is_empty()).then(|| gains.iter().sum::<f64>() / gains.len() as f64)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dataset::Histories;

    #[test]
    fn accuracy_matches_a_case_worked_by_hand() {
        // Everyone is shown items 0 to 9; the test items stand first, third, seventh and nowhere.
        let rows = [0, 2, 6, 15].map(|test| [20, 21, 22, test].map(ItemKey).to_vec());
        let split = Split::leave_last_out(&Histories::new(rows.to_vec(), 23));
        let found = Accuracy::of(&split, |_, seen| {
            assert_eq!(seen, [20, 21, 22].map(ItemKey));
            (0..10).map(|item| Scored { item: ItemKey(item), score: 0.0 }).collect()
        });
        let expected =
            Accuracy { hr_at_5: 0.5, ndcg_at_5: 1.5 / 4.0, hr_at_10: 0.75, ndcg_at_10: (1.5 + 1.0 / 3.0) / 4.0 };
        assert_eq!(found, Some(expected));
    }
}
