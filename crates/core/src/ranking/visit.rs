//! The kinds of visit, and how a list for each blends the model's scores with the trend.

use serde::{Deserialize, Serialize};

use super::trend::TrendFeatures;

/// After so long without an event, a person's next one starts a new visit.
const AWAY_SECONDS: i64 = 4 * 3600;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::Display)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Visit {
    /// Of a newcomer, or of anyone else who gets the popular list.
    First,
    /// Over four hours after the person's last event.
    Return,
    /// Within four hours of it.
    Session,
}

impl Visit {
    /// That of someone whose last event was so many seconds ago.
    pub fn after(seconds: i64) -> Self {
        if seconds > AWAY_SECONDS { Self::Return } else { Self::Session }
    }
}

/// An item's score is the sum of these weights, each times its term.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct BlendWeights {
    /// On the model's score, less its mean over the items.
    pub model: f32,
    /// On the logarithm of the item's users, who count half after four days.
    pub four_days: f32,
    /// The same with thirty days.
    pub thirty_days: f32,
    /// On the logarithm of all its users.
    pub all_time: f32,
    /// On 1 for an item that the model was not trained on.
    pub new_item: f32,
}

impl BlendWeights {
    /// The part of an item's score that is the same for everyone.
    pub fn boost(self, [four_days, thirty_days, all_time]: TrendFeatures, is_new: bool) -> f32 {
        let trend = self.four_days * four_days + self.thirty_days * thirty_days + self.all_time * all_time;
        trend + self.new_item * f32::from(is_new)
    }
}

/// What a training found for one kind of visit, on events that its model had not seen.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct VisitFit {
    pub visit: Visit,
    pub weights: BlendWeights,
    /// How many events the weights were fitted on. With few, they stay near their defaults.
    pub events: usize,
    /// The share of those events whose item was in the blended top 10. Null without any.
    pub hit_rate: Option<f64>,
    /// The same for the ten items with most users, who count half after four days.
    pub trending_hit_rate: Option<f64>,
}
