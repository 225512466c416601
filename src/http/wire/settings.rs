//! The settings that all processes share.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use recuse_core::dataset::{EventName, EventRule};
use recuse_service::data::retention::Expiry;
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
    /// And how many people it leaves without any.
    expiring_histories: Option<usize>,
    /// What that does to people's lists.
    warnings: Vec<String>,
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
    pub fn new(settings: store::Settings, retraining: models::Retraining, expiry: Option<Expiry>) -> Self {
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
            expiring_interactions: expiry.map(|expiry| expiry.interactions),
            expiring_histories: expiry.map(|expiry| expiry.whole_histories),
            warnings: expiry.unwrap_or_default().warnings(),
        }
    }
}
