use std::time::Duration;

use axum::Json;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use uuid::Uuid;

use super::extract::{Path, Query};
use super::waiting::{Seconds, Wait};
use super::{Service, Shared};
use crate::error::Result;
use crate::jobs::enqueue;
use crate::store::{Actor, Job, Task};

/// A rollback is usually quick, and its caller expects it to be over on return.
const ACTIVATION_WAIT: Seconds = Seconds(Duration::from_secs(60));

async fn finished(service: &Service, id: Uuid, wait: &Wait) -> Result<Job> {
    wait.until(service, || async move { service.store.read().await?.job(id).await }, |job| job.finished_at.is_some())
        .await
}

fn located(job: Job, once_finished: StatusCode) -> Response {
    let status = if job.finished_at.is_some() { once_finished } else { StatusCode::ACCEPTED };
    (status, [(header::LOCATION, format!("/v1/jobs/{}", job.id))], Json(job)).into_response()
}

/// Queues a job that makes something: 201 once it has ended either way, else 202.
pub async fn create(service: &Service, actor: &Actor, task: Task, wait: Wait) -> Result<Response> {
    let id = enqueue(&service.store, actor, &task).await?;
    Ok(located(finished(service, id, &wait).await?, StatusCode::CREATED))
}

/// Queues a job that activates something: 200 once it has, the problem if it could not, else 202.
pub async fn activate(service: &Service, actor: &Actor, task: Task, wait: Wait) -> Result<Response> {
    let id = enqueue(&service.store, actor, &task).await?;
    let job = finished(service, id, &Wait { wait: wait.wait.or(Some(ACTIVATION_WAIT)) }).await?;
    job.error.clone().map_or_else(|| Ok(located(job, StatusCode::OK)), Err)
}

/// Get a job
#[utoipa::path(get, path = "/v1/jobs/{id}", tag = "versions", params(("id" = Uuid, Path, example = "0b8f6c1e-52a4-4c3e-9d57-3f1a7c2e9b10"), Wait),
    responses((status = OK, description = "The job", body = Job)))]
pub async fn get_job(service: Shared, Path(id): Path<Uuid>, Query(wait): Query<Wait>) -> Result<Json<Job>> {
    finished(&service, id, &wait).await.map(Json)
}
