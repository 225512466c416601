//! What a privacy officer reads: the attributes, the event log and the report.

use axum::Json;
use axum::http::HeaderMap;
use axum::response::{Html, IntoResponse, Response};
use recuse_core::dataset::{AttributeName, UserId};
use recuse_service::evidence::{Report, attributes};
use recuse_store::{AttributeRecord, Event, EventFilter, EventKind, Page};
use serde::Deserialize;

use crate::http::server::state::Shared;
use crate::http::wire;
use crate::http::wire::extract::{Count, Cursor, NoParameters, Query, Time, period, window};
use crate::http::wire::format::Format;
use crate::http::wire::problem::ApiResult;

/// List the attributes and their classes
#[cfg_attr(feature = "openapi", utoipa::path(get, path = "/v1/attributes", tag = "evidence",
    responses((status = OK, description = "All attributes, on one page", body = Page<AttributeRecord>))))]
pub async fn list_attributes(state: Shared, _: Query<NoParameters>) -> ApiResult<Json<Page<AttributeRecord>>> {
    let items = attributes(&state.store, &*state.live.current().await).await?;
    Ok(Json(Page { items, next_cursor: None }))
}

#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(deny_unknown_fields)]
pub struct EventQuery {
    #[cfg_attr(feature = "openapi", param(inline))]
    kind: Option<EventKind>,
    #[cfg_attr(feature = "openapi", param(value_type = Option<String>))]
    attribute: Option<AttributeName>,
    /// Only what happened to the requests that list this user, or cover everyone, and the user's disclosures and deletions.
    #[cfg_attr(feature = "openapi", param(value_type = Option<String>))]
    user: Option<UserId>,
    /// From this date or time on. A date is in UTC.
    #[cfg_attr(feature = "openapi", param(value_type = Option<String>))]
    since: Option<Time>,
    /// Before this date or time.
    #[cfg_attr(feature = "openapi", param(value_type = Option<String>))]
    until: Option<Time>,
    /// Start at the newest event, and go back.
    newest_first: Option<bool>,
    #[cfg_attr(feature = "openapi", param(value_type = Option<String>))]
    cursor: Option<Cursor>,
    #[cfg_attr(feature = "openapi", param(value_type = Option<u32>, minimum = 1, maximum = 1000, default = 100, example = 10))]
    limit: Option<Count<1000>>,
}

/// Read the event log
#[cfg_attr(feature = "openapi", utoipa::path(get, path = "/v1/events", tag = "evidence", params(EventQuery),
    responses((status = OK, description = "A page of events", body = Page<Event>))))]
pub async fn list_events(state: Shared, Query(query): Query<EventQuery>) -> ApiResult<Json<Page<Event>>> {
    let EventQuery { kind, attribute, user, since, until, newest_first, cursor, limit } = query;
    let filter = EventFilter { kind, attribute, user, period: period(since, until) };
    Ok(Json(state.store.read().await?.events(&filter, window(cursor, limit, newest_first)).await?))
}

#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(deny_unknown_fields)]
pub struct ReportOptions {
    /// Only what concerns this user.
    #[cfg_attr(feature = "openapi", param(value_type = Option<String>))]
    user: Option<UserId>,
    /// By default JSON, or HTML if `Accept` starts with `text/html`.
    #[cfg_attr(feature = "openapi", param(inline))]
    format: Option<Format>,
}

/// Get the auditor's report
#[cfg_attr(feature = "openapi", utoipa::path(get, path = "/v1/report", tag = "evidence", params(ReportOptions),
    responses((status = OK, description = "The report", content((wire::Report = "application/json"), (String = "text/html"))))))]
pub async fn get_report(
    state: Shared,
    headers: HeaderMap,
    Query(options): Query<ReportOptions>,
) -> ApiResult<Response> {
    let store = state.store.clone();
    let snapshot = state.live.current().await;
    let report = state.admission.study(async move { Report::compile(&store, &snapshot, options.user).await }).await?;
    Ok(match Format::of(options.format, &headers) {
        Format::Html => Html(report.page()).into_response(),
        Format::Json => Json(wire::Report::from(report)).into_response(),
    })
}
