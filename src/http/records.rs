//! What a privacy officer reads: the attributes, the event log and the report.

use axum::Json;
use axum::http::{HeaderMap, header};
use axum::response::{Html, IntoResponse, Response};
use recuse_core::dataset::{AttributeName, UserId};
use recuse_store::{EventFilter, Page};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use super::extract::{Count, Cursor, NoParameters, Query, Time, period, window};
use super::problem::ApiResult;
use super::state::Shared;
use super::wire;
use crate::report::{Report, attributes};

/// List the attributes and their classes
#[utoipa::path(get, path = "/v1/attributes", tag = "evidence",
    responses((status = OK, description = "All attributes, on one page", body = wire::Page<wire::AttributeRecord>)))]
pub async fn list_attributes(
    state: Shared,
    _: Query<NoParameters>,
) -> ApiResult<Json<wire::Page<wire::AttributeRecord>>> {
    let items = attributes(&state.store, &*state.live.current().await).await?;
    Ok(Json(Page { items, next_cursor: None }.into()))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct EventQuery {
    #[param(inline)]
    kind: Option<wire::EventKind>,
    #[param(value_type = Option<String>)]
    attribute: Option<AttributeName>,
    /// Only what happened to the requests that list this user, or cover everyone.
    #[param(value_type = Option<String>)]
    user: Option<UserId>,
    /// From this date or time on. A date is in UTC.
    #[param(value_type = Option<String>)]
    since: Option<Time>,
    /// Before this date or time.
    #[param(value_type = Option<String>)]
    until: Option<Time>,
    /// Start at the newest event, and go back.
    newest_first: Option<bool>,
    #[param(value_type = Option<String>)]
    cursor: Option<Cursor>,
    #[param(value_type = Option<u32>, minimum = 1, maximum = 1000, default = 100)]
    limit: Option<Count<1000>>,
}

/// Read the event log
#[utoipa::path(get, path = "/v1/events", tag = "evidence", params(EventQuery),
    responses((status = OK, description = "A page of events", body = wire::Page<wire::Event>)))]
pub async fn list_events(state: Shared, Query(query): Query<EventQuery>) -> ApiResult<Json<wire::Page<wire::Event>>> {
    let EventQuery { kind, attribute, user, since, until, newest_first, cursor, limit } = query;
    let filter = EventFilter { kind: kind.map(Into::into), attribute, user, period: period(since, until) };
    Ok(Json(state.store.read().await?.events(&filter, window(cursor, limit, newest_first)).await?.into()))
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
/// A combination of attributes that has only just come into use is audited first, which takes seconds.
#[utoipa::path(get, path = "/v1/report", tag = "evidence", params(ReportOptions),
    responses((status = OK, description = "The report", content((wire::Report = "application/json"), (String = "text/html")))))]
pub async fn get_report(
    state: Shared,
    headers: HeaderMap,
    Query(options): Query<ReportOptions>,
) -> ApiResult<Response> {
    let store = state.store.clone();
    let snapshot = state.live.current().await;
    let report = state.admission.study(async move { Report::compile(&store, &snapshot, options.user).await }).await?;
    let from_browser = headers.get(header::ACCEPT).is_some_and(|accept| accept.as_bytes().starts_with(b"text/html"));
    Ok(match (options.format, from_browser) {
        (Some(Format::Html), _) | (None, true) => Html(report.page()).into_response(),
        (Some(Format::Json), _) | (None, false) => Json(wire::Report::from(report)).into_response(),
    })
}
