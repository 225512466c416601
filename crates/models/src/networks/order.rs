//! Whether the order of a history predicts anything.

use std::collections::HashSet;

use recuse_core::dataset::{Histories, ItemKey, Timing};
use recuse_core::numeric::Rng;

/// The order counts if neighbours recur this many times as often as they do in shuffled histories.
const MIN_EXCESS_OF_REPEATS: f64 = 1.2;
const EXAMINED_PAIRS: usize = 500_000;

pub fn order_matters(train: &Histories) -> bool {
    let mut rng = Rng::new(0);
    let real = train.iter().map(|(_, items)| items.to_vec());
    let shuffled =
        train.iter().map(|(_, items)| rng.distinct(items.len(), items.len()).map(|place| items[place]).collect());
    train.timing() == Timing::Distinct && repeats(real) > MIN_EXCESS_OF_REPEATS * repeats(shuffled)
}

/// How many pairs of neighbours have occurred before.
fn repeats(histories: impl Iterator<Item = Vec<ItemKey>>) -> f64 {
    let mut known = HashSet::new();
    let pairs = histories.flat_map(|items| (1..items.len()).map(move |place| (items[place - 1], items[place])));
    pairs.take(EXAMINED_PAIRS).filter(|&pair| !known.insert(pair)).count() as f64
}
