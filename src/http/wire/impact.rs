//! How a change to a recommender changed its lists.

use recuse_core::ranking;
use serde::Serialize;
use utoipa::ToSchema;

/// How top-10 lists changed. An item's popularity is the share of users who have it.
#[derive(Serialize, ToSchema)]
pub struct Impact {
    users: usize,
    /// The share of users whose top 10 is another set of items.
    impacted_share: Option<f64>,
    /// Between the two sets, averaged over the impacted users.
    jaccard_distance: Option<f64>,
    recall_at_10: Shift,
    /// Each impacted user's relative change in recall, averaged over those whose recall was not 0.
    delta_recall: Option<f64>,
    /// The mean popularity of the listed items.
    average_popularity: Shift,
    /// How much more popular the listed items are than the users' own, as a share of the latter.
    pop_lift: Shift,
    /// For U_low: the fifth of the users with the lowest share of the most popular fifth of the items.
    pop_lift_low: Shift,
    /// For U_high: the fifth with the highest share.
    pop_lift_high: Shift,
    /// `pop_lift_low - pop_lift_high`. Above 0, users with niche taste get more of the bias.
    disparate_impact: Shift,
}

impl From<ranking::Impact> for Impact {
    fn from(impact: ranking::Impact) -> Self {
        Self {
            users: impact.users,
            impacted_share: impact.impacted_share,
            jaccard_distance: impact.jaccard_distance,
            recall_at_10: impact.recall_at_10.into(),
            delta_recall: impact.delta_recall,
            average_popularity: impact.average_popularity.into(),
            pop_lift: impact.pop_lift.into(),
            pop_lift_low: impact.pop_lift_low.into(),
            pop_lift_high: impact.pop_lift_high.into(),
            disparate_impact: impact.disparate_impact.into(),
        }
    }
}

/// A figure without the change and with it. Null where no user can be measured.
#[derive(Serialize, ToSchema)]
pub struct Shift {
    before: Option<f64>,
    after: Option<f64>,
    /// `after - before`.
    change: Option<f64>,
    /// `change` as a share of the size of `before`.
    relative_change: Option<f64>,
}

impl From<ranking::Shift> for Shift {
    fn from(shift: ranking::Shift) -> Self {
        Self { before: shift.before, after: shift.after, change: shift.change, relative_change: shift.relative_change }
    }
}
