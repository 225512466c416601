use axum::Json;
use axum::http::header;
use axum::response::IntoResponse;
use recuse_core::error::Code;
use serde::Serialize;

use crate::http::server::state::Shared;
use crate::http::wire::problem::ApiResult;

/// A test holds the committed file to the code, so the program need not be built with utoipa.
pub const SPECIFICATION: &str = include_str!("../../../openapi.yaml");

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Health {
    status: &'static str,
}

/// Check that the process is alive
#[cfg_attr(feature = "openapi", utoipa::path(get, path = "/healthz", tag = "operations", responses((status = OK, description = "It is", body = Health))))]
pub async fn healthz() -> Json<Health> {
    Json(Health { status: "ok" })
}

/// Check that this replica can serve
///
/// It can if it reaches the database and its active model, if there is one, is intact.
#[cfg_attr(feature = "openapi", utoipa::path(get, path = "/readyz", tag = "operations", responses((status = OK, description = "It can", body = Health))))]
pub async fn readyz(state: Shared) -> ApiResult<Json<Health>> {
    match state.live.current().await.check_servable(&[]) {
        Err(error) if error.code != Code::NoModel => Err(error.into()),
        _ => Ok(Json(Health { status: "ready" })),
    }
}

/// Get the Prometheus metrics
#[cfg_attr(feature = "openapi", utoipa::path(get, path = "/metrics", tag = "operations",
    responses((status = OK, description = "The text format", body = String, content_type = "text/plain"))))]
pub async fn metrics(state: Shared) -> ApiResult<impl IntoResponse> {
    let snapshot = state.live.current().await;
    Ok(as_metrics(state.metrics.render(&state.store, Some((&snapshot, &state.drift))).await?))
}

pub fn as_metrics(text: String) -> impl IntoResponse {
    ([(header::CONTENT_TYPE, prometheus::TEXT_FORMAT)], text)
}

/// Get this specification
#[cfg_attr(feature = "openapi", utoipa::path(get, path = "/openapi.yaml", tag = "operations",
    responses((status = OK, description = "OpenAPI 3.1", body = String, content_type = "application/yaml"))))]
pub async fn specification() -> impl IntoResponse {
    ([(header::CONTENT_TYPE, "application/yaml")], SPECIFICATION)
}
