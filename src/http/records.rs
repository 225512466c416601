//! What a privacy officer reads: the attributes, the event log and the report.

use axum::Json;
use axum::http::{HeaderMap, header};
use axum::response::{Html, IntoResponse, Response};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use super::Shared;
use super::extract::{Count, Cursor, Nothing, Query, window};
use crate::dataset::UserId;
use crate::error::Result;
use crate::report::Report;
use crate::store::{AttributeRecord, Event, EventKind, Page};

/// List the attributes and their classes
#[utoipa::path(get, path = "/v1/attributes", tag = "evidence",
    responses((status = OK, description = "All attributes, on one page", body = Page<AttributeRecord>)))]
pub async fn list_attributes(service: Shared, _: Query<Nothing>) -> Result<Json<Page<AttributeRecord>>> {
    let items = service.store.read().await?.attributes().await?.into_values().collect();
    Ok(Json(Page { items, next_cursor: None }))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct EventFilter {
    #[param(inline)]
    kind: Option<EventKind>,
    /// Start at the newest event, and go back.
    newest_first: Option<bool>,
    #[param(value_type = Option<String>)]
    cursor: Option<Cursor>,
    #[param(value_type = Option<u32>, minimum = 1, maximum = 1000, default = 100)]
    limit: Option<Count<1000>>,
}

/// Read the event log
#[utoipa::path(get, path = "/v1/events", tag = "evidence", params(EventFilter),
    responses((status = OK, description = "A page of events", body = Page<Event>)))]
pub async fn list_events(service: Shared, Query(filter): Query<EventFilter>) -> Result<Json<Page<Event>>> {
    let window = window(filter.cursor, filter.limit, filter.newest_first);
    service.store.read().await?.events(filter.kind, window).await.map(Json)
}

#[derive(Clone, Copy, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum Format {
    Json,
    Html,
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ReportOptions {
    /// Only what concerns this user.
    #[param(value_type = Option<String>)]
    user: Option<UserId>,
    /// By default JSON, or HTML if `Accept` starts with `text/html`.
    #[param(inline)]
    format: Option<Format>,
}

/// Get the auditor's report
///
/// A combination of attributes is audited the first time that it is reported, which takes seconds.
#[utoipa::path(get, path = "/v1/report", tag = "evidence", params(ReportOptions),
    responses((status = OK, description = "The report", content((Report = "application/json"), (String = "text/html")))))]
pub async fn get_report(service: Shared, headers: HeaderMap, Query(options): Query<ReportOptions>) -> Result<Response> {
    let (store, snapshot) = (service.store.clone(), service.live.current().await);
    let report = service.admission.study(async move { Report::compile(&store, &snapshot, options.user).await }).await?;
    let from_browser = headers.get(header::ACCEPT).is_some_and(|accept| accept.as_bytes().starts_with(b"text/html"));
    Ok(match (options.format, from_browser) {
        (Some(Format::Html), _) | (None, true) => Html(report.page()).into_response(),
        (Some(Format::Json), _) | (None, false) => Json(report).into_response(),
    })
}
