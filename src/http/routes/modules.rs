use axum::response::Response;
use axum::{Extension, Json};
use recuse_core::audit::Limits;
use recuse_core::dataset::AttributeName;
use recuse_core::erasure::Method;
use recuse_core::erasure::Overrides;
use recuse_core::erasure::Params;
use recuse_store::Page;

use recuse_store::{Actor, Task, Window};
use serde::Deserialize;

use super::jobs;
use super::waiting::Wait;
use crate::http::server::state::Shared;
use crate::http::wire;
use crate::http::wire::extract::{Body, Count, Cursor, NoParameters, Path, Query, window};
use crate::http::wire::problem::ApiResult;

#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(deny_unknown_fields)]
pub struct Filter {
    #[cfg_attr(feature = "openapi", param(value_type = Option<String>))]
    pub attribute: Option<AttributeName>,
    /// Start at the newest, and go back.
    newest_first: Option<bool>,
    #[cfg_attr(feature = "openapi", param(value_type = Option<String>))]
    cursor: Option<Cursor>,
    #[cfg_attr(feature = "openapi", param(value_type = Option<u32>, minimum = 1, maximum = 1000, default = 100, example = 10))]
    limit: Option<Count<1000>>,
}

impl Filter {
    pub fn window(&self) -> Window {
        window(self.cursor, self.limit, self.newest_first)
    }
}

/// List module versions
#[cfg_attr(feature = "openapi", utoipa::path(get, path = "/v1/modules", tag = "versions", params(Filter),
    responses((status = OK, description = "A page of modules", body = Page<wire::ModuleRecord>))))]
pub async fn list_modules(state: Shared, Query(filter): Query<Filter>) -> ApiResult<Json<Page<wire::ModuleRecord>>> {
    let page = state.store.read().await?.modules(filter.attribute.as_ref(), filter.window()).await?;
    Ok(Json(page.map(Into::into)))
}

/// Get a module version, with its audit
#[cfg_attr(feature = "openapi", utoipa::path(get, path = "/v1/modules/{version}", tag = "versions", params(("version" = i64, Path, example = 1)),
    responses((status = OK, description = "The module", body = wire::ModuleRecord))))]
pub async fn get_module(
    state: Shared,
    Path(version): Path<i64>,
    _: Query<NoParameters>,
) -> ApiResult<Json<wire::ModuleRecord>> {
    Ok(Json(state.store.read().await?.module(version).await?.into()))
}

#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "openapi", schema(examples(json!({"attribute": "gender", "method": "pau", "params": {"strength": 2}}))))]
pub struct NewModule {
    attribute: AttributeName,
    method: Option<Method>,
    params: Option<Params>,
    limits: Option<Limits>,
}

/// Train a module for an attribute
///
/// It replaces the attribute's current module if it meets its own limits and those of every active
/// request. It covers nobody by itself, but requests then need no training.
#[cfg_attr(feature = "openapi", utoipa::path(post, path = "/v1/modules", tag = "versions", request_body = NewModule, params(Wait),
    responses(
        (status = CREATED, description = "The job has ended; read `status`", body = wire::Job),
        (status = ACCEPTED, description = "The job is stored", body = wire::Job, headers(("Location" = String))))))]
pub async fn train_module(
    state: Shared,
    Extension(actor): Extension<Actor>,
    Query(wait): Query<Wait>,
    Body(body): Body<NewModule>,
) -> ApiResult<Response> {
    let overrides = Overrides::new(body.method, body.params.unwrap_or_default())?.into();
    let limits = body.limits.unwrap_or_default();
    jobs::create(&state, &actor, Task::TrainModule { attribute: body.attribute, overrides, limits }, wait).await
}

/// Make an earlier module current again
///
/// It must belong to the active model, and meet the limits of every active request. `wait` is 60 by default.
#[cfg_attr(feature = "openapi", utoipa::path(post, path = "/v1/modules/{version}/activate", tag = "versions",
    params(("version" = i64, Path, example = 1), Wait),
    responses(
        (status = OK, description = "The module is current", body = wire::Job),
        (status = ACCEPTED, description = "The job is still at work", body = wire::Job, headers(("Location" = String))))))]
pub async fn activate_module(
    state: Shared,
    Extension(actor): Extension<Actor>,
    Path(version): Path<i64>,
    Query(wait): Query<Wait>,
) -> ApiResult<Response> {
    jobs::activate(&state, &actor, Task::ActivateModule { version }, wait).await
}
