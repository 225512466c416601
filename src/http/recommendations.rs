use axum::Json;
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use utoipa::IntoParams;

use super::Shared;
use super::extract::{Count, Nothing, Path, Query};
use super::router::REVISION;
use crate::dataset::UserId;
use crate::error::Result;
use crate::serving::{Embedding, Recommendations, Snapshot};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ListOptions {
    /// How many items.
    #[param(value_type = Option<u32>, minimum = 1, maximum = 10000, default = 10)]
    k: Option<Count<10_000>>,
}

fn at_revision(snapshot: &Snapshot, body: impl serde::Serialize) -> Response {
    ([(REVISION, snapshot.revision())], Json(body)).into_response()
}

/// Get a user's top items
///
/// The user's vector first passes through every module that covers them. A user without a vector,
/// known or not, gets the popular list.
#[utoipa::path(get, path = "/v1/users/{id}/recommendations", tag = "serving",
    params(("id" = String, Path, example = "1"), ListOptions),
    responses((status = OK, description = "The list", body = Recommendations,
        headers(("Recuse-Revision" = i64, description = "The revision that the answer was made from")))))]
pub async fn get_recommendations(
    service: Shared,
    Path(user): Path<UserId>,
    Query(options): Query<ListOptions>,
) -> Response {
    let k = options.k.map_or(10, |k| k.0);
    match service.live.current().await {
        Ok(snapshot) => at_revision(&snapshot, snapshot.recommend(user, k)),
        Err(stale) => at_revision(&stale.last, stale.last.popular(user, k)),
    }
}

/// Get a user's vector, as served
#[utoipa::path(get, path = "/v1/users/{id}/embedding", tag = "serving",
    params(("id" = String, Path, example = "1")),
    responses((status = OK, description = "The vector", body = Embedding,
        headers(("Recuse-Revision" = i64, description = "The revision that the answer was made from")))))]
pub async fn get_embedding(service: Shared, Path(user): Path<UserId>, _: Query<Nothing>) -> Result<Response> {
    let snapshot = service.live.current().await?;
    Ok(at_revision(&snapshot, snapshot.embedding(user)?))
}
