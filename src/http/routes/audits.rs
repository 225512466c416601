use axum::response::Response;
use axum::{Extension, Json};
use recuse_store::{Actor, Page, Task};

use super::jobs;
use super::modules::Filter;
use super::waiting::Wait;
use crate::http::server::state::Shared;
use crate::http::wire;
use crate::http::wire::extract::Query;
use crate::http::wire::problem::ApiResult;

/// Audit what is in force again
///
/// Each module in force, and each set of them in use, is audited on the data as it is now. Workers do this themselves
/// each week if the data has changed.
#[cfg_attr(feature = "openapi", utoipa::path(post, path = "/v1/audits", tag = "evidence", params(Wait),
    responses(
        (status = CREATED, description = "The job has ended; read `status`", body = wire::Job),
        (status = ACCEPTED, description = "The job is stored", body = wire::Job, headers(("Location" = String))))))]
pub async fn start_audit(
    state: Shared,
    Extension(actor): Extension<Actor>,
    Query(wait): Query<Wait>,
) -> ApiResult<Response> {
    jobs::create(&state, &actor, Task::Audit { due: None }, wait).await
}

/// List the repeated audits
///
/// A module's first audit is part of the module.
#[cfg_attr(feature = "openapi", utoipa::path(get, path = "/v1/audits", tag = "evidence", params(Filter),
    responses((status = OK, description = "A page of audits", body = Page<wire::AuditRecord>))))]
pub async fn list_audits(state: Shared, Query(filter): Query<Filter>) -> ApiResult<Json<Page<wire::AuditRecord>>> {
    let page = state.store.read().await?.audits(filter.attribute.as_ref(), filter.window()).await?;
    Ok(Json(page.map(Into::into)))
}
