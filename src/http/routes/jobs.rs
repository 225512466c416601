use axum::Json;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use recuse_core::error::Result;
use recuse_store::Page;
use recuse_store::{Actor, Job, Task};
use uuid::Uuid;

use super::waiting::Wait;
use crate::http::server::state::{AppState, Shared};
use crate::http::wire;
use crate::http::wire::extract::{Paging, Path, Query, window};
use crate::http::wire::problem::ApiResult;
use recuse_service::queue::enqueue;

async fn finished(state: &AppState, id: Uuid, wait: &Wait) -> Result<Job> {
    wait.until(state, || async move { state.store.read().await?.job(id).await }, |job| job.finished_at.is_some()).await
}

fn located(job: Job, once_finished: StatusCode) -> Response {
    let status = if job.finished_at.is_some() { once_finished } else { StatusCode::ACCEPTED };
    (status, [(header::LOCATION, format!("/v1/jobs/{}", job.id))], Json(wire::Job::from(job))).into_response()
}

/// Queues a job that makes something: 201 once it has ended either way, else 202.
pub async fn create(state: &AppState, actor: &Actor, task: Task, wait: Wait) -> ApiResult<Response> {
    let id = enqueue(&state.store, actor, &task).await?;
    Ok(located(finished(state, id, &wait).await?, StatusCode::CREATED))
}

/// Queues a job that activates something: 200 once it has, the problem if it could not, else 202.
pub async fn activate(state: &AppState, actor: &Actor, task: Task, wait: Wait) -> ApiResult<Response> {
    let id = enqueue(&state.store, actor, &task).await?;
    let job = finished(state, id, &wait.or_a_minute()).await?;
    match job.error {
        Some(error) => Err(error.into()),
        None => Ok(located(job, StatusCode::OK)),
    }
}

/// List the trainings, activations and audits
#[cfg_attr(feature = "openapi", utoipa::path(get, path = "/v1/jobs", tag = "versions", params(Paging),
    responses((status = OK, description = "A page of jobs", body = Page<wire::Job>))))]
pub async fn list_jobs(state: Shared, Query(paging): Query<Paging>) -> ApiResult<Json<Page<wire::Job>>> {
    Ok(Json(
        state.store.read().await?.jobs(window(paging.cursor, paging.limit, paging.newest_first)).await?.map(Into::into),
    ))
}

/// Get a job
#[cfg_attr(feature = "openapi", utoipa::path(get, path = "/v1/jobs/{id}", tag = "versions", params(("id" = Uuid, Path, example = "0b8f6c1e-52a4-4c3e-9d57-3f1a7c2e9b10"), Wait),
    responses((status = OK, description = "The job", body = wire::Job))))]
pub async fn get_job(state: Shared, Path(id): Path<Uuid>, Query(wait): Query<Wait>) -> ApiResult<Json<wire::Job>> {
    Ok(Json(finished(&state, id, &wait).await?.into()))
}
