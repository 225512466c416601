use std::num::NonZeroU32;

use axum::response::Response;
use axum::{Extension, Json};
use recuse_core::error::Code;
use recuse_core::ranking::Impact;
use recuse_core::training::Dimensions;
use recuse_core::training::Epsilon;
use recuse_core::training::Mechanism;
use recuse_core::training::ModelKind;
use recuse_core::training::{ModelConfig, Privacy};
use recuse_store::Page;
use recuse_store::{Actor, Task};
use serde::{Deserialize, Serialize};

use super::jobs;
use super::waiting::Wait;
use crate::http::server::state::Shared;
use crate::http::wire;
use crate::http::wire::extract::{Body, NoParameters, Paging, Path, Query, window};
use crate::http::wire::problem::ApiResult;
use recuse_service::models::{comparison, delete};

/// List model versions
#[cfg_attr(feature = "openapi", utoipa::path(get, path = "/v1/models", tag = "versions", params(Paging),
    responses((status = OK, description = "A page of models", body = Page<wire::ModelRecord>))))]
pub async fn list_models(state: Shared, Query(paging): Query<Paging>) -> ApiResult<Json<Page<wire::ModelRecord>>> {
    Ok(Json(
        state
            .store
            .read()
            .await?
            .models(window(paging.cursor, paging.limit, paging.newest_first))
            .await?
            .map(Into::into),
    ))
}

/// Get a model version
#[cfg_attr(feature = "openapi", utoipa::path(get, path = "/v1/models/{version}", tag = "versions", params(("version" = i64, Path, example = 1)),
    responses((status = OK, description = "The model", body = wire::ModelRecord))))]
pub async fn get_model(
    state: Shared,
    Path(version): Path<i64>,
    _: Query<NoParameters>,
) -> ApiResult<Json<wire::ModelRecord>> {
    Ok(Json(state.store.read().await?.model(version).await?.into()))
}

#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "openapi", schema(examples(json!({"model": "mf", "seed": 1, "activate": false}))))]
pub struct NewModel {
    /// By default `recency` or `elsa`, by the data, or with `dp_epsilon`, `mf`.
    model: Option<ModelKind>,
    dimensions: Option<Dimensions>,
    /// A model that follows the history is trained on a sample of users with this many interactions; 10,000,000 by default.
    #[cfg_attr(feature = "openapi", schema(value_type = Option<u32>, minimum = 1))]
    max_interactions: Option<NonZeroU32>,
    seed: Option<u64>,
    /// Trains on randomised feedback.
    dp_epsilon: Option<Epsilon>,
    dp_mechanism: Option<Mechanism>,
    /// Whether to serve it; true by default.
    activate: Option<bool>,
}

/// Train a model
///
/// Before it is served, every attribute in force is refitted and audited for it. If one misses a
/// limit the job fails, the old model stays, and the new one is kept without being served.
#[cfg_attr(feature = "openapi", utoipa::path(post, path = "/v1/models", tag = "versions", request_body = NewModel, params(Wait),
    responses(
        (status = CREATED, description = "The job has ended; read `status`", body = wire::Job),
        (status = ACCEPTED, description = "The job is stored", body = wire::Job, headers(("Location" = String))))))]
pub async fn train_model(
    state: Shared,
    Extension(actor): Extension<Actor>,
    Query(wait): Query<Wait>,
    Body(body): Body<NewModel>,
) -> ApiResult<Response> {
    if body.dp_mechanism.is_some() && body.dp_epsilon.is_none() {
        return Err(Code::InvalidField.because("dp_mechanism needs dp_epsilon").into());
    }
    let mechanism = body.dp_mechanism.unwrap_or_default();
    let privacy = body.dp_epsilon.map(|epsilon| Privacy { epsilon, mechanism });

    let config = ModelConfig::new(body.model, body.seed.unwrap_or(0), body.dimensions, privacy)?
        .sampling(body.max_interactions)?;
    jobs::create(&state, &actor, Task::TrainModel { config, activate: body.activate.unwrap_or(true) }, wait).await
}

/// Delete a model version
///
/// Its weights go, with those of its modules. The report still names it. The active model cannot be deleted.
#[cfg_attr(feature = "openapi", utoipa::path(delete, path = "/v1/models/{version}", tag = "versions", params(("version" = i64, Path, example = 2)),
    responses((status = OK, description = "The deleted model", body = wire::ModelRecord))))]
pub async fn delete_model(
    state: Shared,
    Extension(actor): Extension<Actor>,
    Path(version): Path<i64>,
    _: Query<NoParameters>,
) -> ApiResult<Json<wire::ModelRecord>> {
    Ok(Json(delete(&state.store, &actor, version).await?.into()))
}

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Comparison {
    before: wire::ModelRecord,
    after: wire::ModelRecord,
    #[serde(flatten)]
    impact: Impact,
}

/// Compare two model versions
///
/// How the top-10 lists change from `version` to `other`, before any erasure, for up to 20,000 users
/// whom both know. Recall counts only the interactions that both models withhold.
#[cfg_attr(feature = "openapi", utoipa::path(get, path = "/v1/models/{version}/comparison/{other}", tag = "versions",
    params(("version" = i64, Path, example = 1), ("other" = i64, Path, example = 2)),
    responses((status = OK, description = "The comparison", body = Comparison))))]
pub async fn compare_models(
    state: Shared,
    Path((from, to)): Path<(i64, i64)>,
    _: Query<NoParameters>,
) -> ApiResult<Json<Comparison>> {
    let mut read = state.store.read().await?;
    let store = state.store.clone();
    let before = read.model(from).await?;
    let after = read.model(to).await?;
    drop(read);
    let impact = state.admission.study(async move { comparison(&store, [from, to]).await }).await?;
    Ok(Json(Comparison { before: before.into(), after: after.into(), impact }))
}

/// Serve another model version
///
/// Every attribute in force is first refitted and audited for it; if one misses a limit, the old
/// model stays. `wait` is 60 by default.
#[cfg_attr(feature = "openapi", utoipa::path(post, path = "/v1/models/{version}/activate", tag = "versions",
    params(("version" = i64, Path, example = 1), Wait),
    responses(
        (status = OK, description = "The model is active", body = wire::Job),
        (status = ACCEPTED, description = "The job is still at work", body = wire::Job, headers(("Location" = String))))))]
pub async fn activate_model(
    state: Shared,
    Extension(actor): Extension<Actor>,
    Path(version): Path<i64>,
    Query(wait): Query<Wait>,
) -> ApiResult<Response> {
    jobs::activate(&state, &actor, Task::ActivateModel { version }, wait).await
}
