//! Which route needs which key, and what happens around every request.

use std::sync::Arc;
use std::time::Instant;

use axum::Router;
use axum::extract::{DefaultBodyLimit, MatchedPath, Request};
use axum::http::{HeaderName, HeaderValue, Method, header};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use tower::ServiceBuilder;
use tower_http::catch_panic::CatchPanicLayer;
use tracing::Instrument;
use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;
use uuid::Uuid;

use super::{
    Metrics, Service, Shared, access, data, extract, jobs, models, modules, openapi, pages, probes, recommendations,
    records, requests,
};
use crate::error::Code;
use crate::store::Store;

pub const REVISION: HeaderName = HeaderName::from_static("recuse-revision");
const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");

type Routes = OpenApiRouter<Arc<Service>>;

fn open() -> Routes {
    Routes::new()
        .routes(routes!(probes::healthz))
        .routes(routes!(probes::readyz))
        .routes(routes!(probes::metrics))
        .routes(routes!(probes::specification))
}

fn for_readers() -> Routes {
    Routes::new()
        .routes(routes!(recommendations::get_recommendations))
        .routes(routes!(recommendations::post_recommendations))
        .routes(routes!(recommendations::get_similar))
        .routes(routes!(data::add_interactions))
}

fn for_admins() -> Routes {
    Routes::new()
        .routes(routes!(recommendations::get_embedding))
        .routes(routes!(requests::file_request, requests::list_requests))
        .routes(routes!(requests::get_request, requests::withdraw_request))
        .routes(routes!(requests::remove_user))
        .routes(routes!(modules::list_modules, modules::train_module))
        .routes(routes!(modules::get_module))
        .routes(routes!(modules::activate_module))
        .routes(routes!(models::list_models, models::train_model))
        .routes(routes!(models::get_model, models::delete_model))
        .routes(routes!(models::compare_models))
        .routes(routes!(models::activate_model))
        .routes(routes!(jobs::get_job))
        .routes(routes!(data::set_labels))
        .routes(routes!(data::delete_user))
        .routes(routes!(data::get_item, data::put_item))
        .routes(routes!(records::list_attributes))
        .routes(routes!(records::list_events))
        .routes(routes!(records::get_report))
}

/// The OpenAPI document, as YAML.
pub fn specification() -> String {
    let mut whole = openapi::outline();
    for (routes, keys) in
        [(open(), &[][..]), (for_readers(), &["admin_key", "read_key"]), (for_admins(), &["admin_key"])]
    {
        let mut part = routes.into_openapi();
        openapi::describe(&mut part, keys);
        whole.merge(part);
    }
    openapi::add_calls(&mut whole);
    whole.to_yaml().expect("the document is plain data")
}

pub fn router(service: Arc<Service>) -> Router {
    let panicked =
        |_| Code::Internal.because("the request could not be answered; the server's log says why").into_response();
    let around = ServiceBuilder::new()
        .layer(from_fn_with_state(service.clone(), observe))
        .layer(CatchPanicLayer::custom(panicked))
        .layer(DefaultBodyLimit::max(extract::MOST_BODY_BYTES));

    Router::from(open())
        .merge(pages::routes())
        .merge(for_readers().route_layer(from_fn_with_state(service.clone(), access::require_any_key)))
        .merge(for_admins().route_layer(from_fn_with_state(service.clone(), access::require_admin)))
        .fallback(|| async { Code::NotFound.because("there is no such route; /docs lists them") })
        .method_not_allowed_fallback(|| async {
            Code::MethodNotAllowed.because("the `Allow` header lists this route's methods")
        })
        .layer(around)
        .with_state(service)
}

/// For a worker: `/healthz`, and `/metrics` with its jobs' durations.
pub fn worker_router(metrics: Metrics, store: Store) -> Router {
    let metrics = Arc::new(metrics);
    let render = move || async move { metrics.render(&store, None).await.map(probes::as_metrics) };
    Router::new().route("/healthz", get(probes::healthz)).route("/metrics", get(render))
}

/// Gives the request an id, and logs and counts it by its route's template: a path can hold a user id.
async fn observe(service: Shared, request: Request, next: Next) -> Response {
    let (start, method, matched) =
        (Instant::now(), request.method().clone(), request.extensions().get::<MatchedPath>().cloned());
    let route = matched.as_ref().map_or("unmatched", MatchedPath::as_str);
    // A caller's own id is kept only if it is a UUID, so nothing else of theirs reaches the log.
    let offered = request.headers().get(REQUEST_ID).and_then(|value| Uuid::try_parse_ascii(value.as_bytes()).ok());
    let id = offered.unwrap_or_else(|| uuid::Builder::from_random_bytes(rand::random()).into_uuid()).to_string();
    let span = tracing::info_span!("request", id, %method, route);

    let mut response = match service.keys.check_origin(request.headers()) {
        Ok(()) => next.run(request).instrument(span.clone()).await,
        Err(error) => error.into_response(),
    };

    let (status, took) = (response.status(), start.elapsed());
    service.metrics.observe(&method, route, status, took);
    let routine =
        [Method::GET, Method::HEAD].contains(&method) || ["/v1/recommendations", "/v1/interactions"].contains(&route);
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
