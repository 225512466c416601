//! Gives each call an id, and logs and counts it by its route's template: a path can hold a user id.

use std::time::{Duration, Instant};

use axum::extract::{MatchedPath, Request};
use axum::http::{HeaderName, HeaderValue, Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use recuse_service::trace::Trace;
use tracing::{Instrument, Span};
use uuid::Uuid;

use super::access;
use super::metrics::Metrics;
use super::state::Shared;
use crate::http::wire::problem::ApiError;

const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");
/// Beside every `GET`, these come too often for a line each, unless they are slow.
const FREQUENT_ROUTES: [&str; 4] = ["/v1/recommendations", "/v1/pages", "/v1/interactions", "/v1/erase"];

/// A call in hand. It is logged when it is dropped, and so also if its client hangs up.
struct Call<'a> {
    id: &'a str,
    method: Method,
    route: &'a str,
    span: Span,
    start: Instant,
    trace: Trace,
    /// `None` for a call that asked to wait.
    slow_after: Option<Duration>,
    status: Option<StatusCode>,
    metrics: &'a Metrics,
}

pub async fn observe(state: Shared, request: Request, next: Next) -> Response {
    let method = request.method().clone();
    let matched = request.extensions().get::<MatchedPath>().cloned();
    let route = matched.as_ref().map_or("unmatched", MatchedPath::as_str);
    // A caller's own id is kept only if it is a UUID, so nothing else of theirs reaches the log.
    let offered = request.headers().get(REQUEST_ID).and_then(|value| Uuid::try_parse_ascii(value.as_bytes()).ok());
    let id = offered.unwrap_or_else(|| uuid::Builder::from_random_bytes(rand::random()).into_uuid()).to_string();
    let waits = request.uri().query().is_some_and(|query| query.split('&').any(|pair| pair.starts_with("wait=")));
    let mut call = Call {
        id: &id,
        span: tracing::info_span!("request", id, %method, route),
        method,
        route,
        start: Instant::now(),
        trace: Trace::default(),
        slow_after: (!waits).then_some(state.slow_call),
        status: None,
        metrics: &state.metrics,
    };

    let answer = async {
        match access::check_origin(&state, request.headers()).await {
            Ok(()) => next.run(request).await,
            Err(error) => ApiError(error).into_response(),
        }
    };
    let mut response = call.trace.follow(answer.instrument(call.span.clone())).await;
    call.status = Some(response.status());

    let headers = response.headers_mut();
    headers.insert(REQUEST_ID, HeaderValue::from_str(&id).expect("a UUID is ASCII"));
    // A cached list could outlive the start of an erasure.
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}

impl Drop for Call<'_> {
    fn drop(&mut self) {
        let Self { id, method, route, span, .. } = &*self;
        let took = self.start.elapsed();
        let notes = self.trace.notes();
        self.status.inspect(|&status| self.metrics.observe(method, route, status, took, &notes));

        let status = self.status.map(|status| status.as_u16());
        let ending = if status.is_some() { "answered" } else { "given up by its client" };
        if self.slow_after.is_some_and(|limit| took > limit) {
            let [database, vector, erasure, scan] = notes.times;
            // With fields of its own, since `--log warn` switches the span off.
            tracing::warn!(parent: None, id, %method, route, status, ?took, ?database, ?vector, ?erasure, ?scan, "slow call, {ending}");
        } else if [Method::GET, Method::HEAD].contains(method) || FREQUENT_ROUTES.contains(route) {
            tracing::debug!(parent: span, status, ?took, "{ending}");
        } else {
            tracing::info!(parent: span, status, ?took, "{ending}");
        }
    }
}
