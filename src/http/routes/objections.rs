//! Objections in step with a list, the profiling switch, and what goes with them.

use axum::extract::Request;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use recuse_core::dataset::{AttributeName, Objection, Receipt, UserId};
use recuse_core::error::{Code, Result};
use recuse_core::name::Name;
use recuse_service::compute::aside;
use recuse_service::requests::objections::{SyncMode, Synced, sync};
use recuse_service::requests::{MAX_LISTED_USERS, profiling};
use recuse_store::{Actor, Page, SourceRecord};
use serde::{Deserialize, Serialize};

use crate::http::server::state::Shared;
use crate::http::wire;
use crate::http::wire::bounded::AtMost;
use crate::http::wire::extract::{
    Body, NoParameters, Path, Query, bytes_of, charset, has_type, json_bytes_of, parse_json,
};
use crate::http::wire::problem::ApiResult;
use crate::http::wire::sync_query::{SyncQuery, in_route_words};

const MAX_LIST_BYTES: usize = 64 << 20;

#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "openapi", schema(examples(json!({"objections": [{"user_id": "1", "attribute": "gender", "received_at": "2024-01-31", "reference": "117"}], "dry_run": true}))))]
pub struct ObjectionList {
    #[cfg_attr(feature = "openapi", schema(value_type = Vec<ObjectionRow>, max_items = 1_000_000))]
    objections: AtMost<ObjectionRow, { Objection::MAX_PER_SOURCE }>,
    /// Only counts what it would do.
    #[serde(default)]
    dry_run: bool,
    /// Also takes a list that removes most of the source's objections, or whose ids look damaged.
    #[serde(default)]
    force: bool,
    /// The `version` of a dry run. The list is refused if the source has changed since.
    if_version: Option<i64>,
}

#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
struct ObjectionRow {
    user_id: UserId,
    attribute: AttributeName,
    received_at: Option<wire::Moment>,
    /// What the objection is called in your own records.
    #[cfg_attr(feature = "openapi", schema(max_length = 256))]
    reference: Option<String>,
}

impl ObjectionRow {
    fn checked(self, place: usize) -> Result<Objection> {
        let time =
            self.received_at.map(|time| time.micros(format_args!("objections[{place}].received_at"))).transpose()?;
        let receipt = Receipt::new(time, self.reference.as_deref());
        let receipt = receipt.map_err(|cause| cause.code.because(format!("objections[{place}]: {cause}")))?;
        Ok(Objection { user: self.user_id, written_as: None, attribute: self.attribute, receipt, line: None })
    }
}

/// Make a source's objections exactly these
///
/// All of it takes effect or nothing, and other sources and requests stay as they are. Those who are added get the
/// popular list until a module is in force for them. The body may also be the file, as `text/csv`.
#[cfg_attr(feature = "openapi", utoipa::path(put, path = "/v1/objections/{source}", tag = "requests",
    params(("source" = String, Path, example = "helpdesk"), SyncQuery),
    request_body(content((ObjectionList = "application/json"), (String = "text/csv"))),
    responses((status = OK, description = "What it did, or would do", body = Synced))))]
pub async fn sync_objections(
    state: Shared,
    Extension(actor): Extension<Actor>,
    Path(source): Path<Name>,
    Query(query): Query<SyncQuery>,
    request: Request,
) -> ApiResult<Response> {
    let turn = state.admission.sync_turn().await;
    let is_table = has_type(&request, "text/csv");
    if !is_table && query.describes_table() {
        return Err(Code::InvalidParameter.because("the options for a table need `Content-Type: text/csv`").into());
    }
    let mut mode = query.mode();
    let table = query.into_table(charset(&request))?;
    let body = if is_table {
        bytes_of(request, MAX_LIST_BYTES).await?
    } else {
        json_bytes_of(request, MAX_LIST_BYTES).await?
    };
    let store = state.store.clone();
    let work = async move {
        let _turn = turn;

        let (objections, notes) =
            if is_table { table.read_bytes(&body)? } else { (listed_in(&body, &mut mode)?, Vec::new()) };
        drop(body);
        let notes = notes.iter().map(|note| in_route_words(note)).collect();
        let synced = Synced { notes, ..sync(&store, &actor, &source, objections, mode).await? };
        Ok(Json(synced).into_response())
    };
    Ok(aside(work).await.map_err(|error| error.code.because(in_route_words(&error.detail)))?)
}

/// The objections of a JSON body. Its options are added to `mode`.
fn listed_in(body: &[u8], mode: &mut SyncMode) -> Result<Vec<Objection>> {
    let list: ObjectionList = parse_json(body)?;
    mode.dry_run |= list.dry_run;
    mode.force |= list.force;
    mode.if_version = mode.if_version.or(list.if_version);
    list.objections.0.into_iter().enumerate().map(|(place, row)| row.checked(place)).collect()
}

#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "openapi", schema(examples(json!({"enabled": false, "reason": "objection 2024-118"}))))]
pub struct ProfilingSwitch {
    enabled: bool,
    /// Kept for the report, when it is switched off.
    #[cfg_attr(feature = "openapi", schema(max_length = 2000))]
    reason: Option<String>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Profiling {
    user_id: UserId,
    enabled: bool,
    /// While it is off: the record of that.
    request: Option<recuse_store::Request>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ProfilingSwitched {
    #[serde(flatten)]
    profiling: Profiling,
    /// A sentence for each attribute in force that has too few labels now. No fit uses those of a user whose profiling is off.
    warnings: Vec<String>,
}

impl Profiling {
    fn new(user_id: UserId, switched_off: Option<recuse_store::Request>) -> Self {
        Self { user_id, enabled: switched_off.is_none(), request: switched_off }
    }
}

/// Switch profiling off or on for a user
///
/// While it is off they get the popular list, the same as all such users, and no vector. It has taken effect on every
/// replica when the answer arrives, and is recorded as a request for the attribute `*`. The user need not be known yet.
#[cfg_attr(feature = "openapi", utoipa::path(put, path = "/v1/users/{id}/profiling", tag = "requests", request_body = ProfilingSwitch,
    params(("id" = String, Path, example = "1")),
    responses((status = OK, description = "The switch as it is now", body = ProfilingSwitched))))]
pub async fn put_profiling(
    state: Shared,
    Extension(actor): Extension<Actor>,
    Path(user): Path<UserId>,
    _: Query<NoParameters>,
    Body(switch): Body<ProfilingSwitch>,
) -> ApiResult<Json<ProfilingSwitched>> {
    let request = profiling::switch(&state.store, &actor, &user, switch.enabled, switch.reason).await?;
    Ok(Json(ProfilingSwitched { profiling: Profiling::new(user, request), warnings: state.label_warnings().await? }))
}

/// Ask whether a user is profiled
#[cfg_attr(feature = "openapi", utoipa::path(get, path = "/v1/users/{id}/profiling", tag = "requests", params(("id" = String, Path, example = "1")),
    responses((status = OK, description = "The switch", body = Profiling))))]
pub async fn get_profiling(
    state: Shared,
    Path(user): Path<UserId>,
    _: Query<NoParameters>,
) -> ApiResult<Json<Profiling>> {
    let request = profiling::switched_off(&mut state.store.read().await?, &user).await?;
    Ok(Json(Profiling::new(user, request)))
}

#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "openapi", schema(examples(json!({"users": ["1", "1.0"]}))))]
pub struct UserLookup {
    #[cfg_attr(feature = "openapi", schema(value_type = Vec<UserId>, max_items = 100_000))]
    users: AtMost<UserId, MAX_LISTED_USERS>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct UnknownUsers {
    /// In the order in which they were sent.
    unknown: Vec<UserId>,
}

/// Ask which of these ids are not known
///
/// It stores nothing.
#[cfg_attr(feature = "openapi", utoipa::path(post, path = "/v1/user-lookups", tag = "requests", request_body = UserLookup,
    responses((status = OK, description = "The ids", body = UnknownUsers))))]
pub async fn look_up_users(
    state: Shared,
    _: Query<NoParameters>,
    Body(lookup): Body<UserLookup>,
) -> ApiResult<Json<UnknownUsers>> {
    let unknown = state.store.read().await?.unknown_among(&lookup.users).await?;
    Ok(Json(UnknownUsers { unknown }))
}

/// List the sources that have been synced
#[cfg_attr(feature = "openapi", utoipa::path(get, path = "/v1/objections", tag = "requests",
    responses((status = OK, description = "All sources, on one page", body = Page<SourceRecord>))))]
pub async fn list_sources(state: Shared, _: Query<NoParameters>) -> ApiResult<Json<Page<SourceRecord>>> {
    Ok(Json(Page { items: state.store.read().await?.sources().await?, next_cursor: None }))
}
