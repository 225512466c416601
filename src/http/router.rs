//! Assembles the routes, with the middleware around every request.

use std::sync::Arc;

use axum::Router;
use axum::middleware::from_fn_with_state;
use axum::response::IntoResponse;
use axum::routing::get;
use recuse_core::error::Code;
use recuse_store::Store;
use tower::ServiceBuilder;
use tower_http::catch_panic::CatchPanicLayer;

use super::dashboard;
use super::routes::probes;
use super::routes::table::routers;
use super::server::access;
use super::server::metrics::Metrics;
use super::server::observation::observe;
use super::server::state::AppState;
use super::wire::problem::ApiError;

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
