use std::iter::zip;

use itertools::Itertools;
use rayon::prelude::*;
use recuse_core::dataset::{ItemKey, Split, Withheld};
use recuse_core::ranking::{AllItems, Scorer, TopK, items_of, ndcg};

use crate::items::ItemIndex;
use crate::model::Model;

/// Users who share one pass over the items.
const USERS_PER_SCAN: usize = 64;
/// Early stopping looks this far down a list, since NDCG@10 is too noisy to steer by.
const VALIDATION_DEPTH: usize = 50;
/// Validation scores at most about this many pairs of a user and an item.
const VALIDATION_PAIRS: usize = 30_000_000;
/// In a larger catalogue, the validation items are ranked among so many of the most popular.
const MAX_RIVALS: usize = 10_000;

/// NDCG of the validation items, each by its weight, or `None` if there are none.
pub fn validate(model: &Model, split: &Split) -> Option<f64> {
    let users = VALIDATION_PAIRS / split.train.items().min(MAX_RIVALS);
    let cases = split.withheld.iter().step_by(split.withheld.len().div_ceil(users).max(1)).collect_vec();
    let few = (split.train.items() > MAX_RIVALS).then(|| few_items(model, split, &cases)).flatten();

    let filter = AllItems(split.train.items());
    let gains = |cases: &[&Withheld]| {
        let with_vector = |one: &&Withheld| Some((**one, model.own_vector(one.user, split.train.weighted(one.user))?));
        let (ranked, vectors): (Vec<_>, Vec<_>) = cases.iter().filter_map(with_vector).unzip();
        let vectors = vectors.iter().map(AsRef::as_ref).collect_vec();
        let top = |one: &Withheld| TopK::new(VALIDATION_DEPTH, &filter).without(split.train.of(one.user));
        let mut tops = ranked.iter().map(top).collect_vec();
        match &few {
            Some((keys, items)) => items.search_as(&vectors, &mut tops, |row| keys[row.row()]),
            None => model.items.search(&vectors, &mut tops),
        }
        let gain = |(one, top): (&Withheld, TopK)| {
            let weight = split.train.weighted(one.user).weight(one.validation);
            f64::from(weight) * ndcg(&items_of(&top.finish()), VALIDATION_DEPTH, &[one.validation])
        };
        zip(&ranked, tops).map(gain).sum::<f64>()
    };
    let sums: Vec<f64> = cases.par_chunks(USERS_PER_SCAN).map(gains).collect();
    (!cases.is_empty()).then(|| sums.iter().sum::<f64>() / cases.len() as f64)
}

/// The most popular items and those of the cases, with an index of them alone.
fn few_items(model: &Model, split: &Split, cases: &[&Withheld]) -> Option<(Vec<ItemKey>, ItemIndex)> {
    let wanted = cases.iter().map(|one| one.validation);
    let keys = split.train.most_popular(MAX_RIVALS).into_iter().chain(wanted).unique().collect_vec();
    let vectors = model.items.item_vectors().select(keys.iter().map(|item| item.row()));
    let biases = keys.iter().map(|&item| model.items.bias(item)).collect();
    Some((keys, model.items.with_items(vectors, biases).ok()?))
}
