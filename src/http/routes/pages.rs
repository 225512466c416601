//! Several lists for one person in one call.

use std::iter::zip;

use axum::Extension;
use axum::response::Response;
use recuse_core::dataset::{ItemId, UserId};
use recuse_core::erasure::Erased;
use recuse_core::error::{Code, Error, Result};
use recuse_core::ranking::ListSource;
use recuse_service::serving::{Catalogue, FilledRow, Filters, MAX_ITEMS, Row, RowKind};
use serde::{Deserialize, Serialize};

use super::listing::{RowBody, RowKindName};
use super::recommendations::check_explanation;
use crate::http::auth::caller::{Caller, Permission};
use crate::http::server::state::Shared;
use crate::http::wire;
use crate::http::wire::answer::at_revision;
use crate::http::wire::bounded::AtMost;
use crate::http::wire::extract::{Body, NoParameters, Query};
use crate::http::wire::problem::ApiResult;

const MAX_ROWS: usize = 50;

#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "openapi", schema(examples(json!({"user_id": "1", "rows": [
    {"name": "For you", "kind": "for_you", "max_per_category": 4}, {"name": "Trending", "kind": "trending"}]}))))]
pub struct PageBody {
    /// Without it, the page is a newcomer's.
    user_id: Option<UserId>,
    /// The time of the visit, for the rows that name none. It is `now` by default, for the keys that may use `at`.
    #[cfg_attr(feature = "openapi", schema(value_type = Option<wire::Moment>))]
    at: Option<wire::VisitTime>,
    #[cfg_attr(feature = "openapi", schema(value_type = Vec<RowBody>, min_items = 1, max_items = 50))]
    rows: AtMost<RowBody, MAX_ROWS>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct FilledPage<'a> {
    user_id: Option<UserId>,
    /// In the order in which they were asked for. All are from the same revision.
    rows: Vec<PageRow<'a>>,
    model_version: Option<i64>,
    /// The modules that the rows' vectors went through. Empty if no row used a vector.
    erased: Vec<Erased>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
struct PageRow<'a> {
    name: Option<String>,
    #[serde(flatten)]
    page: wire::ItemPage<'a>,
    source: ListSource,
    /// For the kind `because`: the user's item that the row is like.
    #[cfg_attr(feature = "openapi", schema(value_type = Option<ItemId>))]
    because: Option<&'a ItemId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    because_title: Option<&'a str>,
    /// Why the row could not be made, as for an unknown `item_id`. It is then empty.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<Error>,
}

impl<'a> PageRow<'a> {
    fn new(name: Option<String>, FilledRow { list, because, obstacle }: FilledRow<'a>) -> Self {
        let wire::Recommendations { page, source, .. } = wire::Recommendations::new(None, list);
        let because_title = because.and_then(|item| item.title.as_deref());
        Self { name, page, source, because: because.map(|item| &item.item_id), because_title, error: obstacle }
    }
}

/// `at` is the page's.
fn row(body: &RowBody, at: Option<i64>, catalogue: &Catalogue, caller: &Caller) -> Result<Row> {
    let kind = match (body.kind, &body.item_id) {
        (RowKindName::Similar, Some(item)) => RowKind::Similar(catalogue.item_key(item.as_str())),
        (RowKindName::Similar, None) => return Err(Code::InvalidField.because("the kind `similar` needs an `item_id`")),
        (_, Some(_)) => return Err(Code::InvalidField.because("`item_id` is only for the kind `similar`")),
        (RowKindName::ForYou, None) => RowKind::ForYou,
        (RowKindName::Trending, None) => RowKind::Trending,
        (RowKindName::Because, None) => {
            caller.require(Permission::Histories, "the kind `because`")?;
            RowKind::Because
        }
    };
    let filters = body.filters(catalogue, caller)?;
    check_explanation(caller, &filters, 1)?;
    Ok(Row { kind, filters: Filters { at: filters.at.or(at), ..filters } })
}

fn rows(body: &PageBody, catalogue: &Catalogue, caller: &Caller) -> Result<Vec<Row>> {
    let at = match (body.at, caller.require(Permission::Histories, "`at`")) {
        (Some(_), Err(refusal)) => return Err(refusal),
        (None, Err(_)) => None,
        (at, Ok(())) => Some(at.unwrap_or_else(wire::VisitTime::now).0),
    };
    let checked = |(place, body)| {
        row(body, at, catalogue, caller).map_err(|error| error.code.because(format!("rows[{place}]: {}", error.detail)))
    };
    let rows: Vec<Row> = body.rows.iter().enumerate().map(checked).collect::<Result<_>>()?;
    let depth: usize = rows.iter().map(|row| row.filters.offset + row.filters.k).sum();
    match (rows.len(), depth) {
        (0, _) => Err(Code::InvalidField.because(format!("rows: expected 1 to {MAX_ROWS}, not 0"))),
        (_, ..=MAX_ITEMS) => Ok(rows),
        _ => {
            Err(Code::InvalidField.because(format!("rows: all their k + offset are at most {MAX_ITEMS}, not {depth}")))
        }
    }
}

/// Get a whole page
///
/// The rows are filled in order. Each is the list that its own route would give, with the items of the rows before it
/// excluded. A row that its filters empty is returned empty.
#[cfg_attr(feature = "openapi", utoipa::path(post, path = "/v1/pages", tag = "serving", request_body = PageBody,
    responses((status = OK, description = "The page", body = FilledPage,
        headers(("Recuse-Revision" = i64, description = "The revision that the answer was made from"))))))]
pub async fn post_page(
    state: Shared,
    Extension(caller): Extension<Caller>,
    _: Query<NoParameters>,
    Body(body): Body<PageBody>,
) -> ApiResult<Response> {
    let (snapshot, person) = state.live.current_for_any(body.user_id.clone()).await;
    let rows = rows(&body, snapshot.catalogue(), &caller)?;
    let cost_ns = snapshot.page_cost_ns(&rows);
    let answer = move || {
        let page = snapshot.page(person.as_ref(), rows);
        let rows = zip(body.rows.0, page.rows).map(|(asked, filled)| PageRow::new(asked.name, filled)).collect();
        at_revision(
            &snapshot,
            FilledPage { user_id: body.user_id, rows, model_version: page.model_version, erased: page.erased },
        )
    };
    Ok(state.admission.scan(cost_ns, answer).await?)
}
