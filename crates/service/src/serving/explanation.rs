//! Which of a user's items count most for each listed one.

use itertools::Itertools;
use recuse_core::dataset::{History, ItemKey};
use recuse_core::numeric::dot;
use recuse_models::MAX_LOOKBACK;

use super::item_side::ItemSide;
use super::resolve::Resolved;
use super::served::Served;
use super::snapshot::Snapshot;

const MAX_REASONS: usize = 3;
/// How many recent items are tested by occlusion. Each costs one more vector, and older ones count too little.
pub const MAX_OCCLUDED: usize = 50;

/// One of the user's items. Its product with a listed item's vector says how much it counts for that item.
type Influence = (ItemKey, Vec<f32>);

impl Snapshot {
    /// The reasons for each listed item, strongest first. `None` for a user who gets the popular list.
    pub(super) fn explain(&self, user: &Resolved, listed: &[ItemKey]) -> Option<Vec<Vec<ItemKey>>> {
        let served = self.erase(user).ok()?;
        let items = self.item_side().ok()?;
        let history = user.history().newest(MAX_LOOKBACK).items;
        let influences = match served.follows_history() && user.sent.is_none() {
            true => self.by_occlusion(user, history, &served),
            false => by_likeness(history, items),
        };

        let reasons = |&item: &ItemKey| {
            let vector = items.vector(item).unwrap_or_default();
            let weights = influences.iter().map(|(reason, influence)| (*reason, dot(influence, vector)));
            let helpful = weights.filter(|&(reason, weight)| weight > 0.0 && reason != item);
            helpful
                .k_largest_by(MAX_REASONS, |left, right| left.1.total_cmp(&right.1))
                .map(|(reason, _)| reason)
                .collect()
        };
        Some(listed.iter().map(reasons).collect())
    }

    /// Each recent item's influence by occlusion: the served vector minus the vector without that item.
    fn by_occlusion(&self, user: &Resolved, history: &[ItemKey], served: &Served) -> Vec<Influence> {
        let influence = |place: usize| {
            let rest = [&history[..place], &history[place + 1..]].concat();
            let steps = user.history().steps.iter().filter(|step| step.item != history[place]).copied().collect_vec();
            let mut shift = served.vector().to_vec();
            if let Ok(without) = self
                .erase(&Resolved { session: Some(History { items: &rest, steps: &steps, ..user.history() }), ..*user })
            {
                shift.iter_mut().zip(without.vector()).for_each(|(value, other)| *value -= other);
            }
            (history[place], shift)
        };
        (0..history.len()).rev().take(MAX_OCCLUDED).map(influence).collect()
    }
}

/// Each item's influence by cosine similarity, for a user vector that cannot be recomputed from the history.
fn by_likeness(history: &[ItemKey], items: ItemSide) -> Vec<Influence> {
    let influence = |&item: &ItemKey| {
        let vector = items.vector(item)?;
        let length = dot(vector, vector).sqrt();
        Some((item, vector.iter().map(|value| value / length).collect()))
    };
    history.iter().filter_map(influence).collect()
}
