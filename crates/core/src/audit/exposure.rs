//! Who is shown what.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::estimate::Estimate;

/// No figure of exposure rests on fewer users of a class, so that no label can be worked out from one.
pub const MIN_CLASS_USERS: usize = 50;

/// What an audit calls an item.
#[derive(Clone, Debug)]
pub struct ItemLabel {
    pub id: String,
    pub title: Option<String>,
    pub categories: Vec<String>,
}

/// How the classes' top 10s differ. The classes of a number are its thirds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Exposure {
    /// The share of top-10 places that would have to move for a class to see the same items as the rest.
    /// With more than two classes, it is that of the class furthest from the rest.
    pub gap_before: Estimate,
    pub gap_after: Estimate,
    /// The same with shuffled labels.
    pub gap_by_chance: f64,
    /// The widest gaps first.
    pub categories: Vec<ExposureRow>,
    pub items: Vec<ExposureRow>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ExposureRow {
    /// A category's name, or an item's id.
    pub name: String,
    pub title: Option<String>,
    /// For each class, the share of its top-10 places.
    pub before: BTreeMap<String, f64>,
    pub after: BTreeMap<String, f64>,
    /// The classes that saw it most and least before the erasure.
    pub most: String,
    pub least: String,
    /// The share of `most` less that of `least`.
    pub gap_before: Estimate,
    pub gap_after: Estimate,
}
