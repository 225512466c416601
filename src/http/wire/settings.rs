//! The settings that all processes share.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use recuse_core::dataset::{EventName, EventRule};
use recuse_service::models;
use recuse_store::{self as store, Days};
use serde::Serialize;

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Settings {
    /// Later fits and audits leave out the labels of the users whom a request lists for that attribute, or whose profiling is off.
    exclude_objectors_labels: bool,
    /// The model is trained again this long after the last training, if the data has changed. Null is never.
    retrain_after_days: Option<Days>,
    /// Whether that applies to the active model.
    retraining: Retraining,
    /// Older interactions are deleted. Null keeps them all.
    retention_days: Option<Days>,
    /// How each kind of event counts.
    events: BTreeMap<EventName, EventRule>,
    /// An interaction with a lower `rating` counts as a dislike.
    min_rating: Option<f32>,
    /// If the call set `retention_days`: how many interactions that deletes now.
    expiring_interactions: Option<usize>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
struct Retraining {
    /// `on`, `off`, `paused` after a rollback, or `not_applicable` for a model that was imported or has differential privacy.
    state: String,
    detail: String,
    not_before: Option<DateTime<Utc>>,
}

impl Settings {
    pub fn new(
        settings: store::Settings,
        retraining: models::Retraining,
        expiring_interactions: Option<usize>,
    ) -> Self {
        Self {
            exclude_objectors_labels: settings.exclude_objectors_labels,
            retrain_after_days: settings.retrain_after_days,
            retraining: Retraining {
                state: retraining.state.to_string(),
                detail: retraining.detail,
                not_before: retraining.not_before,
            },
            retention_days: settings.retention_days,
            events: settings.events,
            min_rating: settings.min_rating,
            expiring_interactions,
        }
    }
}
