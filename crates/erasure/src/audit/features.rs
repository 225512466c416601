//! Lists and sets of items as an attacker's inputs.

use std::cmp::Reverse;
use std::collections::HashMap;

use itertools::Itertools;
use recuse_compute::{MatrixExt, main_components};
use recuse_core::dataset::ItemKey;
use recuse_core::numeric::Matrix;
use recuse_core::ranking::{LIST_LENGTH, Scored};
use tch::Tensor;

/// Items that are listed less often than these add only noise.
const MAX_BAG_ITEMS: usize = 2000;
const BAG_COMPONENTS: i64 = 32;

/// One 0/1 column for each of the items that occur most often.
pub fn bags(sets: &[Vec<ItemKey>]) -> Tensor {
    let counts = sets.iter().flatten().counts();
    let frequent = counts.into_iter().sorted_by_key(|&(item, count)| (Reverse(count), item));
    let columns: HashMap<_, _> = frequent.map(|(item, _)| item).zip(0..MAX_BAG_ITEMS).collect();
    let mut bags = Matrix::zeros(sets.len(), columns.len().max(1));
    for (row, set) in sets.iter().enumerate() {
        set.iter().filter_map(|item| columns.get(item)).for_each(|&column| bags.row_mut(row)[column] = 1.0);
    }
    bags.tensor()
}

/// The main components of the bags, each scaled to length 1. They show which items go together.
pub fn bag_components(sets: &[Vec<ItemKey>]) -> Tensor {
    let mut bags = bags(sets);
    bags *= bags.sum_dim_intlist(1, true, None).clamp_min(1.0).rsqrt();
    main_components(&bags, BAG_COMPONENTS)
}

/// The sum of each list's item vectors.
pub fn profiles(items: &Matrix, lists: &[Vec<ItemKey>]) -> Tensor {
    let mut profiles = Matrix::zeros(lists.len(), items.dim());
    for (row, list) in lists.iter().enumerate() {
        for item in list {
            profiles.row_mut(row).iter_mut().zip(items.row(item.row())).for_each(|(sum, value)| *sum += value);
        }
    }
    profiles.tensor()
}

/// Each top 10's first score, and the steps down from there.
pub fn score_steps<'a>(lists: impl Iterator<Item = &'a [Scored]>) -> Tensor {
    let steps = |list: &[Scored]| -> [f32; LIST_LENGTH] {
        let score = |place: usize| list.get(place).or(list.last()).map_or(0.0, |one| one.score);
        std::array::from_fn(|place| place.checked_sub(1).map_or(score(0), |above| score(above) - score(place)))
    };
    Matrix::from_rows(LIST_LENGTH, lists.map(steps)).tensor()
}
