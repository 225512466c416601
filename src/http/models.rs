use axum::response::Response;
use axum::{Extension, Json};

use super::extract::{Paging, Path, Query, window};
use super::waiting::Wait;
use super::{Shared, jobs};
use crate::error::Result;
use crate::store::{Actor, Job, ModelRecord, Page, Task};

/// List model versions
#[utoipa::path(get, path = "/v1/models", tag = "versions", params(Paging),
    responses((status = OK, description = "A page of models", body = Page<ModelRecord>)))]
pub async fn list_models(service: Shared, Query(paging): Query<Paging>) -> Result<Json<Page<ModelRecord>>> {
    service.store.read().await?.models(window(paging.cursor, paging.limit)).await.map(Json)
}

/// Serve another model version
///
/// Every attribute in force is first refitted and audited for it; if one misses a limit, the old
/// model stays. `wait` is 60 by default.
#[utoipa::path(post, path = "/v1/models/{version}/activate", tag = "versions",
    params(("version" = i64, Path, example = 1), Wait),
    responses(
        (status = OK, description = "The model is active", body = Job),
        (status = ACCEPTED, description = "The job is still at work", body = Job, headers(("Location" = String)))))]
pub async fn activate_model(
    service: Shared,
    Extension(actor): Extension<Actor>,
    Path(version): Path<i64>,
    Query(wait): Query<Wait>,
) -> Result<Response> {
    jobs::activate(&service, &actor, Task::ActivateModel { version }, wait).await
}
