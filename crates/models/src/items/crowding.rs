//! Keeps the items that are placed by their content from crowding learnt ones out of a list.
//!
//! Such an item gets the vector of a typical item of its categories. That beats the little-known items that a regular
//! has not seen yet, and all the new items of a category beat them at once.

use rayon::prelude::*;
use recuse_core::dataset::{Histories, ItemKey, UserKey, VectorSource};
use recuse_core::ranking::{LIST_LENGTH, Scorer};

use super::item_index::ItemIndex;

/// A placed item is listed at most this share as often as the average learnt one.
const MAX_SHARE: f64 = 0.5;
const SAMPLED_USERS: usize = 400;
/// So that the placed items keep their order, and a click on one still tells something.
const MIN_FACTOR: f32 = 0.1;

/// The factor, up to 1, on a placed item's distance from the mean item. `placed` is a sample of such items.
pub fn fair_factor(learnt: &ItemIndex, placed: &ItemIndex, source: &dyn VectorSource, histories: &Histories) -> f32 {
    let users = source.users();
    let sample: Vec<UserKey> = users.iter().copied().step_by(users.len().div_ceil(SAMPLED_USERS).max(1)).collect();
    let rows: Vec<ItemKey> = (0..placed.item_vectors().rows()).map(ItemKey::at).collect();

    // For each user and placed item: the factor at which the item enters their top 10.
    let entry_factors = |&user: &UserKey| {
        let vector = source.vector(user)?;
        let last = learnt.top_k(&vector, &histories.seen(user), LIST_LENGTH).pop()?;
        let mean = learnt.mean_score(&vector);
        let entry = move |score: f32| if score > mean { (last.score - mean) / (score - mean) } else { f32::MAX };
        Some(placed.scores_of(&vector, &rows).into_iter().map(entry).collect::<Vec<_>>())
    };
    let mut factors: Vec<f32> = sample.par_iter().filter_map(entry_factors).flatten().collect();
    if factors.is_empty() {
        return 1.0;
    }

    let chance_of_learnt = (LIST_LENGTH as f64 / learnt.known_items().count() as f64).min(1.0);
    let allowed = (MAX_SHARE * chance_of_learnt * factors.len() as f64) as usize;
    factors.select_nth_unstable_by(allowed, f32::total_cmp).1.clamp(MIN_FACTOR, 1.0)
}
