//! The settings that all processes share.

use std::collections::BTreeMap;

use axum::{Extension, Json};
use recuse_core::dataset::{EventName, EventRule};
use recuse_core::error::Result;
use recuse_service::data::Edit;
use recuse_service::data::retention::Expiry;
use recuse_service::models::Retraining;
use recuse_service::settings::SettingsChange;
use recuse_store::{Actor, Days, Settings, Store};
use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::http::server::state::Shared;
use crate::http::wire;
use crate::http::wire::extract::{Body, NoParameters, Query, not_null, set_or_clear};
use crate::http::wire::problem::ApiResult;

/// What it leaves out stays as it is.
#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "openapi", schema(examples(json!({"retrain_after_days": 7}))))]
pub struct SettingsEdit {
    #[serde(default, deserialize_with = "not_null")]
    #[cfg_attr(feature = "openapi", schema(nullable = false))]
    exclude_objectors_labels: Option<bool>,
    /// Null is never. Setting it also ends the pause after a rollback.
    #[serde(default, deserialize_with = "set_or_clear")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<f64>, minimum = 0, maximum = 36500))]
    retrain_after_days: Edit<Days>,
    /// Null keeps all interactions. Try it with `dry_run` first: what is deleted cannot be brought back.
    #[serde(default, deserialize_with = "set_or_clear")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<f64>, exclusive_minimum = 0, maximum = 36500))]
    retention_days: Edit<Days>,
    /// How each kind of event counts. It replaces all the rules; a kind that it does not name has the weight 1, and hides its item.
    #[serde(default, deserialize_with = "not_null")]
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, EventRule>))]
    events: Option<BTreeMap<EventName, EventRule>>,
    /// An interaction with a lower `rating` counts as a dislike, also one that is stored. With null, any rating is a like.
    #[serde(default, deserialize_with = "set_or_clear")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<f32>))]
    min_rating: Edit<f32>,
    /// Ignored, so that an answer can be sent back.
    #[serde(default, rename = "retraining")]
    #[cfg_attr(feature = "openapi", schema(value_type = Object))]
    _retraining: IgnoredAny,
    /// Ignored too.
    #[serde(default, rename = "expiring_interactions")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<u64>))]
    _expiring_interactions: IgnoredAny,
    /// Ignored too.
    #[serde(default, rename = "expiring_histories")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<u64>))]
    _expiring_histories: IgnoredAny,
    /// Ignored too.
    #[serde(default, rename = "warnings")]
    #[cfg_attr(feature = "openapi", schema(value_type = Vec<String>))]
    _warnings: IgnoredAny,
}

#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(deny_unknown_fields)]
pub struct DryRun {
    /// Only says what the settings would be, and what a retention would delete.
    #[serde(default)]
    dry_run: bool,
}

async fn described(store: &Store, settings: Settings, expiring: Option<Expiry>) -> Result<Json<wire::Settings>> {
    let retraining = Retraining::of(&mut store.read().await?, &settings).await?;
    Ok(Json(wire::Settings::new(settings, retraining, expiring)))
}

/// Get the settings that all processes share
#[cfg_attr(feature = "openapi", utoipa::path(get, path = "/v1/settings", tag = "requests",
    responses((status = OK, description = "The settings", body = wire::Settings))))]
pub async fn get_settings(state: Shared, _: Query<NoParameters>) -> ApiResult<Json<wire::Settings>> {
    let settings = state.store.read().await?.settings().await?;
    Ok(described(&state.store, settings, None).await?)
}

/// Change the settings that all processes share
#[cfg_attr(feature = "openapi", utoipa::path(put, path = "/v1/settings", tag = "requests", request_body = SettingsEdit, params(DryRun),
    responses((status = OK, description = "The settings", body = wire::Settings))))]
pub async fn put_settings(
    state: Shared,
    Extension(actor): Extension<Actor>,
    Query(DryRun { dry_run }): Query<DryRun>,
    Body(edit): Body<SettingsEdit>,
) -> ApiResult<Json<wire::Settings>> {
    let SettingsEdit { exclude_objectors_labels, retrain_after_days, retention_days, events, min_rating, .. } = edit;
    let expiring = match retention_days {
        Edit::Set(days) => Some(Expiry::under(&state.store, days).await?),
        Edit::Keep | Edit::Clear => None,
    };
    let change = SettingsChange { exclude_objectors_labels, retrain_after_days, retention_days, events, min_rating };
    let settings = match dry_run {
        true => change.applied(&mut state.store.read().await?).await?,
        false => change.store(&state.store, &actor).await?,
    };
    Ok(described(&state.store, settings, expiring).await?)
}
