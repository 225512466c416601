use axum::Json;
use axum::http::header;
use axum::response::IntoResponse;
use serde::Serialize;
use utoipa::ToSchema;

use super::Shared;
use crate::error::{Code, Result};

#[derive(Serialize, ToSchema)]
pub struct Health {
    status: &'static str,
}

/// Check that the process is alive
#[utoipa::path(get, path = "/healthz", tag = "operations", responses((status = OK, description = "It is", body = Health)))]
pub async fn healthz() -> Json<Health> {
    Json(Health { status: "ok" })
}

/// Check that this replica can serve
///
/// It can if it reaches the database and its active model, if there is one, is intact.
#[utoipa::path(get, path = "/readyz", tag = "operations", responses((status = OK, description = "It can", body = Health)))]
pub async fn readyz(service: Shared) -> Result<Json<Health>> {
    match service.live.current().await.model() {
        Err(error) if error.code != Code::NoModel => Err(error),
        _ => Ok(Json(Health { status: "ready" })),
    }
}

/// Get the Prometheus metrics
#[utoipa::path(get, path = "/metrics", tag = "operations",
    responses((status = OK, description = "The text format", body = String, content_type = "text/plain")))]
pub async fn metrics(service: Shared) -> Result<impl IntoResponse> {
    let snapshot = service.live.current().await;
    service.metrics.render(&service.store, Some(&snapshot)).await.map(as_metrics)
}

pub fn as_metrics(text: String) -> impl IntoResponse {
    ([(header::CONTENT_TYPE, prometheus::TEXT_FORMAT)], text)
}

/// Get this specification
#[utoipa::path(get, path = "/openapi.yaml", tag = "operations",
    responses((status = OK, description = "OpenAPI 3.1", body = String, content_type = "application/yaml")))]
pub async fn specification() -> impl IntoResponse {
    static TEXT: std::sync::LazyLock<String> = std::sync::LazyLock::new(super::specification);
    ([(header::CONTENT_TYPE, "application/yaml")], TEXT.as_str())
}
