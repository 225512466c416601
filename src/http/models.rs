use axum::response::Response;
use axum::{Extension, Json};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::extract::{Body, Nothing, Paging, Path, Query, window};
use super::waiting::Wait;
use super::{Shared, jobs};
use crate::error::{Code, Result};
use crate::jobs::models::comparison;
use crate::models::ModelKind;
use crate::privacy::{Epsilon, Mechanism, Privacy};
use crate::ranking::Impact;
use crate::store::{Actor, Job, ModelRecipe, ModelRecord, Page, Task};

/// List model versions
#[utoipa::path(get, path = "/v1/models", tag = "versions", params(Paging),
    responses((status = OK, description = "A page of models", body = Page<ModelRecord>)))]
pub async fn list_models(service: Shared, Query(paging): Query<Paging>) -> Result<Json<Page<ModelRecord>>> {
    service.store.read().await?.models(window(paging.cursor, paging.limit, paging.newest_first)).await.map(Json)
}

/// Get a model version
#[utoipa::path(get, path = "/v1/models/{version}", tag = "versions", params(("version" = i64, Path, example = 1)),
    responses((status = OK, description = "The model", body = ModelRecord)))]
pub async fn get_model(service: Shared, Path(version): Path<i64>, _: Query<Nothing>) -> Result<Json<ModelRecord>> {
    service.store.read().await?.model(version).await.map(Json)
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"model": "mf", "seed": 1, "activate": false})))]
pub struct NewModel {
    model: Option<ModelKind>,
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
#[utoipa::path(post, path = "/v1/models", tag = "versions", request_body = NewModel, params(Wait),
    responses(
        (status = CREATED, description = "The job has ended; read `status`", body = Job),
        (status = ACCEPTED, description = "The job is stored", body = Job, headers(("Location" = String)))))]
pub async fn train_model(
    service: Shared,
    Extension(actor): Extension<Actor>,
    Query(wait): Query<Wait>,
    Body(body): Body<NewModel>,
) -> Result<Response> {
    if body.dp_mechanism.is_some() && body.dp_epsilon.is_none() {
        return Err(Code::InvalidField.because("dp_mechanism needs dp_epsilon"));
    }
    let privacy = body.dp_epsilon.map(|epsilon| Privacy { epsilon, mechanism: body.dp_mechanism.unwrap_or_default() });
    let recipe = ModelRecipe { model: body.model.unwrap_or_default(), seed: body.seed.unwrap_or(0), privacy };
    jobs::create(&service, &actor, Task::TrainModel { recipe, activate: body.activate.unwrap_or(true) }, wait).await
}

/// Delete a model version
///
/// Its weights go, with those of its modules. The report still names it. The active model cannot be deleted.
#[utoipa::path(delete, path = "/v1/models/{version}", tag = "versions", params(("version" = i64, Path, example = 2)),
    responses((status = OK, description = "The deleted model", body = ModelRecord)))]
pub async fn delete_model(
    service: Shared,
    Extension(actor): Extension<Actor>,
    Path(version): Path<i64>,
    _: Query<Nothing>,
) -> Result<Json<ModelRecord>> {
    let mut write = service.store.write(&actor).await?;
    let record = write.delete_model(version).await?;
    write.commit().await?;
    Ok(Json(record))
}

#[derive(Serialize, ToSchema)]
pub struct Comparison {
    before: ModelRecord,
    after: ModelRecord,
    #[serde(flatten)]
    impact: Impact,
}

/// Compare two model versions
///
/// How the top-10 lists change from `version` to `other`, before any erasure, for up to 20,000 users
/// whom both know. Recall counts only the interactions that both models withhold.
#[utoipa::path(get, path = "/v1/models/{version}/comparison/{other}", tag = "versions",
    params(("version" = i64, Path, example = 1), ("other" = i64, Path, example = 2)),
    responses((status = OK, description = "The comparison", body = Comparison)))]
pub async fn compare_models(
    service: Shared,
    Path((from, to)): Path<(i64, i64)>,
    _: Query<Nothing>,
) -> Result<Json<Comparison>> {
    let (mut read, store) = (service.store.read().await?, service.store.clone());
    let (before, after) = (read.model(from).await?, read.model(to).await?);
    drop(read);
    let impact = service.admission.study(async move { comparison(&store, [from, to]).await }).await?;
    Ok(Json(Comparison { before, after, impact }))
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
