//! The trend's part in the scores, for each kind of visit. It is worked out once for each tally, when a list first needs it.

use std::sync::OnceLock;

use itertools::Itertools;
use recuse_core::dataset::ItemKey;
use recuse_core::ranking::{BlendWeights, FadingCount, TopK, Visit};
use recuse_models::{Blend, Model};

use super::new_index::NewIndex;
use super::trend::Trend;

/// For one model and one state of the trend.
#[derive(Default)]
pub struct Blends {
    newcomers: OnceLock<Vec<f32>>,
    returning: OnceLock<PersonalBlend>,
    in_session: OnceLock<PersonalBlend>,
}

pub struct PersonalBlend {
    weights: BlendWeights,
    /// By item key, as if no item were new. It may end before the last item.
    boosts: Vec<f32>,
    of_trained: Blend,
    /// The new items that anyone has, highest boost first. Those without a vector are listed by that alone.
    trending_new: Vec<ItemKey>,
}

impl Blends {
    /// Each item's score in the popular list: over 0 and up to 1 if anyone has it, and otherwise 0. It may end before the
    /// last item. `None` if the model has no weights for that.
    pub fn for_newcomers(&self, model: &Model, trend: &Trend) -> Option<&[f32]> {
        let weights = model.blend_for(Visit::First)?;
        let scores = self.newcomers.get_or_init(|| {
            let boosts = trend.features().map(|features| Some(weights.boost(features?, false))).collect_vec();
            let highest = boosts.iter().flatten().copied().fold(f32::MIN, f32::max);
            let share_of_best = |boost: f32| (boost - highest).exp().max(f32::MIN_POSITIVE);
            boosts.into_iter().map(|boost| boost.map_or(0.0, share_of_best)).collect()
        });
        Some(scores)
    }

    /// `None` if the model has no weights for this kind of visit.
    pub fn personal(&self, visit: Visit, model: &Model, trend: &Trend) -> Option<&PersonalBlend> {
        let weights = model.blend_for(visit)?;
        let kept = match visit {
            Visit::First => return None,
            Visit::Return => &self.returning,
            Visit::Session => &self.in_session,
        };
        Some(kept.get_or_init(|| PersonalBlend::new(weights, model, trend)))
    }
}

/// The boost of an item that nobody has.
fn least_boost(weights: BlendWeights) -> f32 {
    weights.boost(FadingCount::default().features(0), false)
}

impl PersonalBlend {
    fn new(weights: BlendWeights, model: &Model, trend: &Trend) -> Self {
        let least = least_boost(weights);
        let mut boosts = Vec::new();
        let mut trending_new = Vec::new();
        for (item, features) in (0..).map(ItemKey).zip(trend.features()) {
            boosts.push(features.map_or(least, |features| weights.boost(features, false)));
            trending_new.extend((features.is_some() && model.is_new(item)).then_some(item));
        }
        trending_new.sort_unstable_by(|left, right| boosts[right.row()].total_cmp(&boosts[left.row()]));
        let of_trained = model.items.blend(weights.model, |item| *boosts.get(item.row()).unwrap_or(&least));
        Self { weights, boosts, of_trained, trending_new }
    }

    /// Pushes every item that has a vector or a user into each vector's list.
    pub fn search(&self, model: &Model, new: &NewIndex, vectors: &[&[f32]], tops: &mut [TopK]) {
        let least = least_boost(self.weights);
        // A trained item is among them if a caller has given it a vector.
        let boost_of_new = |item: ItemKey| {
            self.boosts.get(item.row()).unwrap_or(&least) + self.weights.new_item * f32::from(model.is_new(item))
        };
        new.search_with(
            tops,
            |tops| model.items.search_blended(&self.of_trained, &model.items, vectors, tops, |row| row),
            |items, keys, tops| {
                let blend = items.blend(self.weights.model, |row| boost_of_new(keys[row.row()]));
                items.search_blended(&blend, &model.items, vectors, tops, |row| keys[row.row()]);
            },
        );

        for top in tops {
            let threshold = top.tighten();
            let contenders = self.trending_new.iter().take_while(|&&item| boost_of_new(item) >= threshold);
            contenders.filter(|&&item| new.find(item).is_none()).for_each(|&item| top.push(item, boost_of_new(item)));
        }
    }
}
