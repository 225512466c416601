use axum::response::Response;
use axum::{Extension, Json};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use super::extract::{Body, Count, Cursor, Nothing, Path, Query, window};
use super::waiting::Wait;
use super::{Shared, jobs};
use crate::audit::Limits;
use crate::dataset::AttributeName;
use crate::erasure::{Choice, Method, Params};
use crate::error::Result;
use crate::store::{Actor, Job, ModuleRecord, Page, Task};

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
    responses((status = OK, description = "A page of modules", body = Page<ModuleRecord>)))]
pub async fn list_modules(service: Shared, Query(filter): Query<Filter>) -> Result<Json<Page<ModuleRecord>>> {
    service
        .store
        .read()
        .await?
        .modules(filter.attribute.as_ref(), window(filter.cursor, filter.limit, filter.newest_first))
        .await
        .map(Json)
}

/// Get a module version, with its audit
#[utoipa::path(get, path = "/v1/modules/{version}", tag = "versions", params(("version" = i64, Path, example = 1)),
    responses((status = OK, description = "The module", body = ModuleRecord)))]
pub async fn get_module(service: Shared, Path(version): Path<i64>, _: Query<Nothing>) -> Result<Json<ModuleRecord>> {
    service.store.read().await?.module(version).await.map(Json)
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"attribute": "gender", "method": "pau", "params": {"strength": 2}})))]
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
#[utoipa::path(post, path = "/v1/modules", tag = "versions", request_body = NewModule, params(Wait),
    responses(
        (status = CREATED, description = "The job has ended; read `status`", body = Job),
        (status = ACCEPTED, description = "The job is stored", body = Job, headers(("Location" = String)))))]
pub async fn train_module(
    service: Shared,
    Extension(actor): Extension<Actor>,
    Query(wait): Query<Wait>,
    Body(body): Body<NewModule>,
) -> Result<Response> {
    let (choice, limits) =
        (Choice::new(body.method, body.params.unwrap_or_default())?, body.limits.unwrap_or_default());
    limits.validate()?;
    jobs::create(&service, &actor, Task::TrainModule { attribute: body.attribute, choice: choice.into(), limits }, wait)
        .await
}

/// Make an earlier module current again
///
/// It must belong to the active model, and meet the limits of every active request. `wait` is 60 by default.
#[utoipa::path(post, path = "/v1/modules/{version}/activate", tag = "versions",
    params(("version" = i64, Path, example = 1), Wait),
    responses(
        (status = OK, description = "The module is current", body = Job),
        (status = ACCEPTED, description = "The job is still at work", body = Job, headers(("Location" = String)))))]
pub async fn activate_module(
    service: Shared,
    Extension(actor): Extension<Actor>,
    Path(version): Path<i64>,
    Query(wait): Query<Wait>,
) -> Result<Response> {
    jobs::activate(&service, &actor, Task::ActivateModule { version }, wait).await
}
