//! `elsa`, which is solved for: a user is the sum of their items' singular vectors, each scaled as its column was.
//!
//! An item's own vector is its singular vector times a power of its users. That power and the width are chosen by validation.

use std::iter::zip;

use itertools::Itertools;
use recuse_core::dataset::{Histories, Split};
use recuse_core::error::Result;
use recuse_core::numeric::{Matrix, Rng};
use recuse_core::progress::Progress;

use super::validation::validate;
use crate::encoders::HistoryEncoder;
use crate::model::Model;
use crate::networks::{COLUMN_POWER, Checkpoint, Decomposition, SMOOTHING};

/// The powers of its smoothed users that an item's vector may be scaled by. The first is the usual one.
const POPULARITY_POWERS: [f32; 3] = [0.2, 0.4, 0.0];
/// An item with so many users has the factor 1 in a user's sum, as every item has that came after the training.
const TYPICAL_USERS: f32 = 16.0;

/// Wider vectors rank little better, and are much harder to erase from.
const MAX_DIMENSIONS: usize = 384;
const MIN_DIMENSIONS: usize = 16;
/// With fewer items for each dimension, it would learn them by heart.
const ITEMS_PER_DIMENSION: usize = 8;
/// The items' vectors have at most this many values for each interaction, so a long tail costs little time.
const VALUES_PER_INTERACTION: usize = 20;
/// Wider vectors, or another power, are taken only if they validate better by this factor.
const MIN_GAIN: f64 = 1.02;

/// What is chosen on the validation items.
#[derive(Clone, Copy)]
pub struct Recipe {
    pub dim: usize,
    popularity_power: f32,
}

/// Returns the best model for `split`, and its recipe. `dim` is `None` if it may be chosen.
pub fn solve(split: &Split, dim: Option<usize>, seed: u64, progress: &Progress) -> Result<(Model, Recipe)> {
    let widest = dim.unwrap_or_else(|| widest_for(&split.train));
    let decomposition = Decomposition::of(&split.train, widest, &mut Rng::new(seed), progress)?;
    let best_of = |best, recipes: &[Recipe]| {
        recipes.iter().fold(best, |best: Option<(f64, Model, Recipe)>, &recipe| {
            let model = recipe.model(&decomposition, split);
            let score = validate(&model, split).unwrap_or(0.0);
            best.filter(|(best_score, ..)| score <= MIN_GAIN * best_score).or(Some((score, model, recipe)))
        })
    };

    let narrowest = dim.unwrap_or(MIN_DIMENSIONS);
    let halves =
        std::iter::successors(Some(widest), |dim| Some((dim / 2).next_multiple_of(8)).filter(|half| half < dim));
    let widths = halves.take_while(|&dim| dim >= narrowest).collect_vec();
    let usual = |&dim: &usize| Recipe { dim, popularity_power: POPULARITY_POWERS[0] };
    let best = best_of(None, &widths.iter().rev().map(usual).collect_vec());

    let dim = best.as_ref().map_or(widest, |(_, _, recipe)| recipe.dim);
    let others = POPULARITY_POWERS[1..].iter().map(|&popularity_power| Recipe { dim, popularity_power });
    let (_, model, recipe) = best_of(best, &others.collect_vec()).expect("a recipe was tried");
    Ok((model, recipe))
}

fn widest_for(train: &Histories) -> usize {
    let items = train.item_counts().into_iter().filter(|&users| users > 0).count();
    let affordable = VALUES_PER_INTERACTION * train.interactions() / items;
    (items / ITEMS_PER_DIMENSION).min(affordable).next_multiple_of(8).clamp(MIN_DIMENSIONS, MAX_DIMENSIONS)
}

impl Recipe {
    /// `split` must be the one whose training part was decomposed.
    pub fn model(self, decomposition: &Decomposition, split: &Split) -> Model {
        let mut vectors = Matrix::zeros(split.train.items(), self.dim);
        let mut factors = vec![1.0; split.train.items()];
        for (item, users, row) in decomposition.rows() {
            let size = (users as f32 + SMOOTHING) / (TYPICAL_USERS + SMOOTHING);
            let scale = size.powf(self.popularity_power);
            zip(vectors.row_mut(item.row()), row).for_each(|(value, factor)| *value = scale * factor);
            factors[item.row()] = size.powf(COLUMN_POWER) / scale;
        }
        Checkpoint::following(vectors, HistoryEncoder::Sum(factors.into())).trained_on(split)
    }
}
