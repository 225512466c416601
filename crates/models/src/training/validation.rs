use rayon::prelude::*;
use recuse_core::dataset::{Split, Withheld};
use recuse_core::numeric::mean;
use recuse_core::ranking::ndcg;

use crate::model::Model;

/// Early stopping looks this far down a list, since NDCG@10 is too noisy to steer by.
const VALIDATION_DEPTH: usize = 50;
/// Validation scores at most about this many pairs of a user and an item.
const VALIDATION_PAIRS: usize = 30_000_000;
const MIN_VALIDATION_USERS: usize = 1000;

/// NDCG of the validation items, each by its weight, or `None` if there are none.
pub fn validate(model: &Model, split: &Split) -> Option<f64> {
    let users = (VALIDATION_PAIRS / split.train.items()).max(MIN_VALIDATION_USERS);
    let stride = split.withheld.len().div_ceil(users).max(1);
    let gain = |one: &Withheld| {
        let history = split.train.weighted(one.user);
        let list = model.top_items(one.user, history, VALIDATION_DEPTH);
        f64::from(history.weight(one.validation)) * ndcg(&list, VALIDATION_DEPTH, &[one.validation])
    };
    let gains: Vec<f64> = split.withheld.par_iter().step_by(stride).map(gain).collect();
    mean(gains)
}
