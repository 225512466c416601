use axum::response::Response;
use axum::{Extension, Json};
use recuse_core::dataset::AttributeName;
use recuse_core::erasure::Overrides;
use recuse_core::error::Result;
use recuse_store::{Actor, Task};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use super::extract::{Body, Count, Cursor, NoParameters, Path, Query, window};
use super::problem::ApiResult;
use super::state::Shared;
use super::waiting::Wait;
use super::{jobs, wire};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Filter {
    #[param(value_type = Option<String>)]
    attribute: Option<AttributeName>,
    /// Start at the newest, and go back.
    newest_first: Option<bool>,
    #[param(value_type = Option<String>)]
    cursor: Option<Cursor>,
    #[param(value_type = Option<u32>, minimum = 1, maximum = 1000, default = 100)]
    limit: Option<Count<1000>>,
}

/// List module versions
#[utoipa::path(get, path = "/v1/modules", tag = "versions", params(Filter),
    responses((status = OK, description = "A page of modules", body = wire::Page<wire::ModuleRecord>)))]
pub async fn list_modules(
    state: Shared,
    Query(filter): Query<Filter>,
) -> ApiResult<Json<wire::Page<wire::ModuleRecord>>> {
    Ok(Json(
        state
            .store
            .read()
            .await?
            .modules(filter.attribute.as_ref(), window(filter.cursor, filter.limit, filter.newest_first))
            .await?
            .into(),
    ))
}

/// Get a module version, with its audit
#[utoipa::path(get, path = "/v1/modules/{version}", tag = "versions", params(("version" = i64, Path, example = 1)),
    responses((status = OK, description = "The module", body = wire::ModuleRecord)))]
pub async fn get_module(
    state: Shared,
    Path(version): Path<i64>,
    _: Query<NoParameters>,
) -> ApiResult<Json<wire::ModuleRecord>> {
    Ok(Json(state.store.read().await?.module(version).await?.into()))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"attribute": "gender", "method": "pau", "params": {"strength": 2}})))]
pub struct NewModule {
    attribute: wire::AttributeName,
    method: Option<wire::Method>,
    params: Option<wire::Params>,
    limits: Option<wire::Limits>,
}

pub fn overrides_of(method: Option<wire::Method>, params: Option<wire::Params>) -> Result<Overrides> {
    Overrides::new(method.map(Into::into), params.map(Into::into).unwrap_or_default())
}

/// Train a module for an attribute
///
/// It replaces the attribute's current module if it meets its own limits and those of every active
/// request. It covers nobody by itself, but requests then need no training.
#[utoipa::path(post, path = "/v1/modules", tag = "versions", request_body = NewModule, params(Wait),
    responses(
        (status = CREATED, description = "The job has ended; read `status`", body = wire::Job),
        (status = ACCEPTED, description = "The job is stored", body = wire::Job, headers(("Location" = String)))))]
pub async fn train_module(
    state: Shared,
    Extension(actor): Extension<Actor>,
    Query(wait): Query<Wait>,
    Body(body): Body<NewModule>,
) -> ApiResult<Response> {
    let overrides = overrides_of(body.method, body.params)?.into();
    let limits = body.limits.map(Into::into).unwrap_or_default();
    jobs::create(&state, &actor, Task::TrainModule { attribute: body.attribute.0, overrides, limits }, wait).await
}

/// Make an earlier module current again
///
/// It must belong to the active model, and meet the limits of every active request. `wait` is 60 by default.
#[utoipa::path(post, path = "/v1/modules/{version}/activate", tag = "versions",
    params(("version" = i64, Path, example = 1), Wait),
    responses(
        (status = OK, description = "The module is current", body = wire::Job),
        (status = ACCEPTED, description = "The job is still at work", body = wire::Job, headers(("Location" = String)))))]
pub async fn activate_module(
    state: Shared,
    Extension(actor): Extension<Actor>,
    Path(version): Path<i64>,
    Query(wait): Query<Wait>,
) -> ApiResult<Response> {
    jobs::activate(&state, &actor, Task::ActivateModule { version }, wait).await
}
