//! Trying a model or an erasure on a share of the people.

use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use chrono::{DateTime, Utc};
use recuse_core::dataset::AttributeName;
use recuse_core::error::{Code, Error, Result};
use recuse_core::rollout::{EventResult, LiftAt, PeopleInArms, Share, Treatment};
use recuse_service::rollouts;
use recuse_store::{self as store, Actor, Page, RolloutEnding, RolloutStatus};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::waiting::Wait;
use crate::http::server::state::{AppState, Shared};
use crate::http::wire::extract::{Body, NoParameters, Paging, Path, Query, window};
use crate::http::wire::problem::ApiResult;

#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "openapi", schema(examples(json!({"share": 0.1, "erase": "gender"}))))]
pub struct NewRollout {
    /// Of the people who are treated: over 0 and under 1.
    share: Share,
    /// The stored model that they get. Send this or `erase`.
    model_version: Option<i64>,
    /// The attribute that is erased for them, by its current module if it has one.
    erase: Option<AttributeName>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Rollout {
    id: Uuid,
    share: Share,
    model_version: Option<i64>,
    erase: Option<AttributeName>,
    /// The model that the other people get.
    control_model_version: i64,
    status: RolloutStatus,
    /// Why it failed.
    error: Option<Error>,
    ending: Option<RolloutEnding>,
    requested_by: Actor,
    created_at: DateTime<Utc>,
    started_at: Option<DateTime<Utc>>,
    ended_at: Option<DateTime<Utc>>,
}

impl From<store::Rollout> for Rollout {
    fn from(rollout: store::Rollout) -> Self {
        Self {
            id: rollout.id,
            share: rollout.assignment.share,
            model_version: rollout.treatment.model_version(),
            erase: rollout.treatment.attribute().cloned(),
            control_model_version: rollout.control_model_version,
            status: rollout.status,
            error: rollout.error,
            ending: rollout.ending,
            requested_by: rollout.requested_by,
            created_at: rollout.created_at,
            started_at: rollout.started_at,
            ended_at: rollout.ended_at,
        }
    }
}

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct RolloutResults {
    #[serde(flatten)]
    rollout: Rollout,
    /// The result for all kinds of event together, as one sentence. Null unless it has run.
    summary: Option<String>,
    /// How many were compared.
    people: Option<PeopleInArms>,
    /// For all kinds of event together, and then for the 20 commonest. Dislikes do not count.
    results: Vec<EventResult>,
    /// The lift for all kinds together, as it stood at 30 evenly spaced times.
    over_time: Vec<LiftAt>,
    warnings: Vec<String>,
}

async fn prepared(state: &AppState, id: Uuid, wait: Wait) -> Result<store::Rollout> {
    let fetch = || async move { state.store.read().await?.rollout(id).await };
    wait.until(state, fetch, |rollout| rollout.status != RolloutStatus::Preparing).await
}

/// Start a rollout
///
/// The erasers that the treated people need are first fitted and audited, so every request in force holds in both arms.
/// `wait` is 60 by default.
#[cfg_attr(feature = "openapi", utoipa::path(post, path = "/v1/rollouts", tag = "versions", request_body = NewRollout, params(Wait),
    responses(
        (status = CREATED, description = "It is running or has failed; read `status`", body = Rollout),
        (status = ACCEPTED, description = "It is preparing", body = Rollout, headers(("Location" = String))))))]
pub async fn start_rollout(
    state: Shared,
    Extension(actor): Extension<Actor>,
    Query(wait): Query<Wait>,
    Body(body): Body<NewRollout>,
) -> ApiResult<Response> {
    let treatment = match (body.model_version, body.erase) {
        (Some(version), None) => Treatment::Model(version),
        (None, Some(attribute)) => Treatment::Erasure(attribute),
        _ => return Err(Code::InvalidField.because("send either `model_version` or `erase`").into()),
    };
    let id = rollouts::open(&state.store, &actor, body.share, &treatment).await?;
    let rollout = prepared(&state, id, wait.or_a_minute()).await?;
    let status = if rollout.status == RolloutStatus::Preparing { StatusCode::ACCEPTED } else { StatusCode::CREATED };
    Ok((status, [(header::LOCATION, format!("/v1/rollouts/{id}"))], Json(Rollout::from(rollout))).into_response())
}

/// List the rollouts
#[cfg_attr(feature = "openapi", utoipa::path(get, path = "/v1/rollouts", tag = "versions", params(Paging),
    responses((status = OK, description = "A page of rollouts, without their results", body = Page<Rollout>))))]
pub async fn list_rollouts(state: Shared, Query(paging): Query<Paging>) -> ApiResult<Json<Page<Rollout>>> {
    let window = window(paging.cursor, paging.limit, paging.newest_first);
    Ok(Json(state.store.read().await?.rollouts(window).await?.map(Into::into)))
}

/// Get a rollout, with its results
///
/// Until an hour after its end, each call reads every person's events.
#[cfg_attr(feature = "openapi", utoipa::path(get, path = "/v1/rollouts/{id}", tag = "versions",
    params(("id" = Uuid, Path, example = "0b8f6c1e-52a4-4c3e-9d57-3f1a7c2e9b10"), Wait),
    responses((status = OK, description = "The rollout", body = RolloutResults))))]
pub async fn get_rollout(
    state: Shared,
    Path(id): Path<Uuid>,
    Query(wait): Query<Wait>,
) -> ApiResult<Json<RolloutResults>> {
    let rollout = prepared(&state, id, wait).await?;
    let store = state.store.clone();
    let study = async move {
        let findings = rollouts::findings(&store, &rollout).await?;
        let warnings = rollouts::obstacle(&mut store.read().await?, &rollout).await?.into_iter().collect();
        let summary = findings.as_ref().map(|findings| rollouts::summary(&rollout, findings));
        let people = findings.as_ref().map(|findings| findings.people);
        let (results, over_time) = findings.map(|findings| (findings.results, findings.over_time)).unwrap_or_default();
        Ok(RolloutResults { rollout: rollout.into(), summary, people, results, over_time, warnings })
    };
    Ok(Json(state.admission.study(study).await?))
}

/// End a rollout
///
/// Everyone's answers are then byte for byte those without it. Its results stay.
#[cfg_attr(feature = "openapi", utoipa::path(delete, path = "/v1/rollouts/{id}", tag = "versions",
    params(("id" = Uuid, Path, example = "0b8f6c1e-52a4-4c3e-9d57-3f1a7c2e9b10")),
    responses((status = OK, description = "It has ended", body = Rollout))))]
pub async fn end_rollout(
    state: Shared,
    Extension(actor): Extension<Actor>,
    Path(id): Path<Uuid>,
    _: Query<NoParameters>,
) -> ApiResult<Json<Rollout>> {
    rollouts::end(&state.store, &actor, id).await?;
    Ok(Json(state.store.read().await?.rollout(id).await?.into()))
}
