//! Assembles the routes, with the middleware around every request.

use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use axum::extract::{MatchedPath, Request};
use axum::http::{HeaderName, HeaderValue, Method, header};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use recuse_core::error::Code;
use recuse_store::Store;
use tower::ServiceBuilder;
use tower_http::catch_panic::CatchPanicLayer;
use tracing::Instrument;
use uuid::Uuid;

use super::dashboard;
use super::routes::probes;
use super::routes::table::routers;
use super::server::access;
use super::server::metrics::Metrics;
use super::server::state::{AppState, Shared};
use super::wire::problem::ApiError;

const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");

pub fn router(state: Arc<AppState>) -> Router {
    let panicked = |_| {
        ApiError(Code::Internal.because("the request could not be answered; the server's log says why")).into_response()
    };
    let around = ServiceBuilder::new()
        .layer(from_fn_with_state(state.clone(), observe))
        .layer(CatchPanicLayer::custom(panicked));

    let guarded = routers().into_iter().map(|(permission, routes)| match permission {
        Some(permission) => routes.route_layer(from_fn_with_state((state.clone(), permission), access::require)),
        None => routes,
    });
    guarded
        .fold(dashboard::routes(), Router::merge)
        .fallback(|| async { ApiError(Code::NotFound.because("there is no such route; /docs lists them")) })
        .method_not_allowed_fallback(|| async {
            ApiError(Code::MethodNotAllowed.because("the `Allow` header lists this route's methods"))
        })
        .layer(around)
        .with_state(state)
}

/// For a worker: `/healthz`, and `/metrics` with its jobs' durations.
pub fn worker_router(metrics: Metrics, store: Store) -> Router {
    let metrics = Arc::new(metrics);
    let render = move || async move { metrics.render(&store, None).await.map(probes::as_metrics).map_err(ApiError) };
    Router::new().route("/healthz", get(probes::healthz)).route("/metrics", get(render))
}

/// Gives the request an id, and logs and counts it by its route's template: a path can hold a user id.
async fn observe(state: Shared, request: Request, next: Next) -> Response {
    let start = Instant::now();
    let method = request.method().clone();
    let matched = request.extensions().get::<MatchedPath>().cloned();
    let route = matched.as_ref().map_or("unmatched", MatchedPath::as_str);
    // A caller's own id is kept only if it is a UUID, so nothing else of theirs reaches the log.
    let offered = request.headers().get(REQUEST_ID).and_then(|value| Uuid::try_parse_ascii(value.as_bytes()).ok());
    let id = offered.unwrap_or_else(|| uuid::Builder::from_random_bytes(rand::random()).into_uuid()).to_string();
    let span = tracing::info_span!("request", id, %method, route);

    let origin = access::check_origin(&state, request.headers()).await;
    let mut response = match origin {
        Ok(()) => next.run(request).instrument(span.clone()).await,
        Err(error) => ApiError(error).into_response(),
    };

    let status = response.status();
    let took = start.elapsed();
    state.metrics.observe(&method, route, status, took);
    let routine = [Method::GET, Method::HEAD].contains(&method)
        || ["/v1/recommendations", "/v1/pages", "/v1/interactions", "/v1/erase"].contains(&route);
    match routine {
        true => tracing::debug!(parent: &span, status = status.as_u16(), ?took, "answered"),
        false => tracing::info!(parent: &span, status = status.as_u16(), ?took, "answered"),
    }
    let headers = response.headers_mut();
    headers.insert(REQUEST_ID, HeaderValue::try_from(id).expect("a UUID is ASCII"));
    // A cached list could outlive the start of an erasure.
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}
