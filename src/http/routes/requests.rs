use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use recuse_core::audit::Limits;
use recuse_core::dataset::{AttributeName, UserId};
use recuse_core::erasure::{Method, Overrides, Params};
use recuse_core::error::{Error, Result};
use recuse_service::evidence::Warnings;
use recuse_service::requests::{self, Filed, MAX_LISTED_USERS, Submission};
use recuse_store::{
    Actor, Fallback, ListedObjector, Page, Request, RequestFilter, RequestRecord, RequestSpec, Scope, Status,
};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::waiting::Wait;
use crate::http::server::state::{AppState, Shared};
use crate::http::wire;
use crate::http::wire::bounded::AtMost;
use crate::http::wire::extract::{
    Body, Count, Cursor, NoParameters, Path, Query, Time, idempotency_key, not_null, period, window,
};
use crate::http::wire::problem::ApiResult;

#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "openapi", schema(examples(json!({"attribute": "gender", "users": ["1"], "reason": "objection 2024-117"}))))]
pub struct NewRequest {
    attribute: AttributeName,
    /// Leave it out to cover everyone. The users need not be known yet, nor have a label.
    #[serde(default, deserialize_with = "not_null")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<Vec<UserId>>, nullable = false, min_items = 1, max_items = 100_000))]
    users: Option<AtMost<UserId, MAX_LISTED_USERS>>,
    method: Option<Method>,
    params: Option<Params>,
    limits: Option<Limits>,
    /// `popular` by default for listed users, and `unchanged` for everyone.
    until_active: Option<UntilActive>,
    /// Kept for the report.
    #[cfg_attr(feature = "openapi", schema(max_length = 2000))]
    reason: Option<String>,
    /// A failed request for this attribute, which is withdrawn as this one is filed, whomever it lists.
    replaces: Option<Uuid>,
}

/// What the covered users are served while no module is in force for them: the popular list, or their lists as before.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
enum UntilActive {
    Popular,
    Unchanged,
}

impl NewRequest {
    fn into_submission(self) -> Result<Submission> {
        let spec = RequestSpec {
            attribute: self.attribute,
            overrides: Overrides::new(self.method, self.params.unwrap_or_default())?,
            limits: self.limits.unwrap_or_default(),
            until_active: (self.until_active == Some(UntilActive::Popular)).then_some(Fallback::Popular),
            reason: self.reason,
        };
        let submission = Submission::new(spec, self.users.map(|users| users.0))?.replacing(self.replaces);
        Ok(if self.until_active.is_none() { submission.with_default_fallback() } else { submission })
    }
}

async fn settled(state: &AppState, id: Uuid, wait: &Wait) -> Result<RequestRecord> {
    if wait.wait.is_some() {
        let fetch = || async move { state.store.read().await?.request(id).await };
        wait.until(state, fetch, |request| !request.status.is_pending()).await?;
    }
    let mut read = state.store.read().await?;
    let request = read.request(id).await?;
    read.record(request).await
}

/// The snapshot is taken after the record was read, so it knows of the request, unless that would keep it waiting.
async fn with_warnings(state: &AppState, record: RequestRecord) -> Result<wire::RequestRecord> {
    let snapshot = state.live.current_or_latest().await;
    let mut read = state.store.read().await?;
    let warnings = Warnings::read(&mut read, &snapshot).await?.about_record(&mut read, &record).await?;
    Ok((record, warnings).into())
}

/// Ask to stop using an attribute
///
/// If the attribute has a module that will do, and each user's set of attributes has its eraser, the request is active at
/// once. Otherwise what is missing is fitted and audited first. Meanwhile, and if that fails, `until_active` decides what is served.
/// It replaces the failed requests that it repeats.
#[cfg_attr(feature = "openapi", utoipa::path(post, path = "/v1/unlearning-requests", tag = "requests", request_body = NewRequest,
    params(Wait, ("Idempotency-Key" = Option<String>, Header, nullable = false, min_length = 1, max_length = 255,
        description = "A repeat with this key files nothing, and returns the first request as it is now")),
    responses(
        (status = CREATED, description = "With `wait`: it is no longer pending; read `status`", body = wire::RequestRecord),
        (status = ACCEPTED, description = "It is stored", body = wire::RequestRecord, headers(("Location" = String))))))]
pub async fn file_request(
    state: Shared,
    Extension(actor): Extension<Actor>,
    headers: HeaderMap,
    Query(wait): Query<Wait>,
    Body(body): Body<NewRequest>,
) -> ApiResult<Response> {
    let filed = requests::file(&state.store, &actor, &body.into_submission()?, idempotency_key(&headers)?).await?;
    let replayed = matches!(filed, Filed::Replayed(_)).then_some([("idempotency-replayed", "true")]);
    let unreadable = |id, error: Error| {
        error.code.because(format!("the request is stored as {id}, but cannot be read back: {error}"))
    };
    let (Filed::New(id) | Filed::Replayed(id)) = filed;
    let record = settled(&state, id, &wait).await.map_err(|error| unreadable(id, error))?;
    let status = if wait.wait.is_some() && !record.request.status.is_pending() {
        StatusCode::CREATED
    } else {
        StatusCode::ACCEPTED
    };
    let record = with_warnings(&state, record).await.map_err(|error| unreadable(id, error))?;
    Ok((status, [(header::LOCATION, format!("/v1/unlearning-requests/{id}"))], replayed, Json(record)).into_response())
}

#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(deny_unknown_fields)]
pub struct Filter {
    /// Only requests that list this user, or cover everyone.
    #[cfg_attr(feature = "openapi", param(value_type = Option<String>))]
    user: Option<UserId>,
    /// With `user`: also the requests that they were taken off.
    #[serde(default)]
    with_removals: bool,
    #[cfg_attr(feature = "openapi", param(value_type = Option<String>))]
    attribute: Option<AttributeName>,
    #[cfg_attr(feature = "openapi", param(inline))]
    status: Option<Status>,
    #[cfg_attr(feature = "openapi", param(inline))]
    scope: Option<Scope>,
    /// Only requests that call for the popular list until they are active.
    #[cfg_attr(feature = "openapi", param(inline))]
    until_active: Option<Fallback>,
    /// Filed from this date or time on. A date is in UTC.
    #[cfg_attr(feature = "openapi", param(value_type = Option<String>))]
    since: Option<Time>,
    /// Filed before this date or time.
    #[cfg_attr(feature = "openapi", param(value_type = Option<String>))]
    until: Option<Time>,
    /// Start at the newest, and go back.
    newest_first: Option<bool>,
    #[cfg_attr(feature = "openapi", param(value_type = Option<String>))]
    cursor: Option<Cursor>,
    #[cfg_attr(feature = "openapi", param(value_type = Option<u32>, minimum = 1, maximum = 1000, default = 100, example = 10))]
    limit: Option<Count<1000>>,
}

/// List requests
#[cfg_attr(feature = "openapi", utoipa::path(get, path = "/v1/unlearning-requests", tag = "requests", params(Filter),
    responses((status = OK, description = "A page of requests", body = Page<wire::RequestRecord>))))]
pub async fn list_requests(state: Shared, Query(filter): Query<Filter>) -> ApiResult<Json<Page<wire::RequestRecord>>> {
    let Filter {
        user,
        with_removals,
        attribute,
        status,
        scope,
        until_active,
        since,
        until,
        newest_first,
        cursor,
        limit,
    } = filter;
    let filter =
        RequestFilter { user, attribute, status, scope, until_active, with_removals, period: period(since, until) };
    let snapshot = state.live.current().await;
    let mut read = state.store.read().await?;
    let warnings = Warnings::read(&mut read, &snapshot).await?;
    let page = read.requests(&filter, window(cursor, limit, newest_first)).await?;

    let mut items = Vec::new();
    let mut listed = 0;
    let mut last_cursor = None;
    for request in page.items {
        // A full page of the largest requests would not fit in memory.
        if listed >= MAX_LISTED_USERS {
            return Ok(Json(Page { items, next_cursor: last_cursor }));
        }
        last_cursor = Some(request.cursor());
        let record = read.record(request).await?;
        let about = warnings.about_record(&mut read, &record).await?;
        listed += record.users.as_ref().map_or(0, Vec::len);
        let removal = match filter.user.as_ref().filter(|_| with_removals) {
            Some(user) => read.removal(&record.request, user).await?,
            None => None,
        };
        let mut shown = wire::RequestRecord::from((record, about));
        shown.user_removed = removal;
        items.push(shown);
    }
    Ok(Json(Page { items, next_cursor: page.next_cursor }))
}

/// Get a request, with its audit
#[cfg_attr(feature = "openapi", utoipa::path(get, path = "/v1/unlearning-requests/{id}", tag = "requests", params(("id" = Uuid, Path, example = "0b8f6c1e-52a4-4c3e-9d57-3f1a7c2e9b10"), Wait),
    responses((status = OK, description = "The request", body = wire::RequestRecord))))]
pub async fn get_request(
    state: Shared,
    Path(id): Path<Uuid>,
    Query(wait): Query<Wait>,
) -> ApiResult<Json<wire::RequestRecord>> {
    Ok(Json(with_warnings(&state, settled(&state, id, &wait).await?).await?))
}

/// List the users on a request
///
/// Those who were taken off or deleted are left out. A request for everyone has none.
#[cfg_attr(feature = "openapi", utoipa::path(get, path = "/v1/unlearning-requests/{id}/users", tag = "requests", params(("id" = Uuid, Path, example = "0b8f6c1e-52a4-4c3e-9d57-3f1a7c2e9b10")),
    responses((status = OK, description = "All of them, on one page", body = Page<ListedObjector>))))]
pub async fn list_users(
    state: Shared,
    Path(id): Path<Uuid>,
    _: Query<NoParameters>,
) -> ApiResult<Json<Page<ListedObjector>>> {
    let mut read = state.store.read().await?;
    let request = read.request(id).await?;
    Ok(Json(Page { items: read.objectors_on(&request).await?, next_cursor: None }))
}

/// Withdraw a request
///
/// It has taken effect on every replica when the answer arrives. A request in training is
/// cancelled. Repeating the call changes nothing. A user who keeps two attributes or more may need an eraser that was never
/// fitted, and gets that of a larger set meanwhile; `wait` holds the answer back until those are served.
#[cfg_attr(feature = "openapi", utoipa::path(delete, path = "/v1/unlearning-requests/{id}", tag = "requests", params(("id" = Uuid, Path, example = "0b8f6c1e-52a4-4c3e-9d57-3f1a7c2e9b10"), Wait),
    responses((status = OK, description = "The withdrawn request", body = wire::RequestRecord))))]
pub async fn withdraw_request(
    state: Shared,
    Extension(actor): Extension<Actor>,
    Path(id): Path<Uuid>,
    Query(wait): Query<Wait>,
) -> ApiResult<Json<wire::RequestRecord>> {
    requests::withdraw(&state.store, &actor, id).await?;
    let record = settled(&state, id, &Wait { wait: None }).await?;
    let is_waiting = await_sets(&state, &record.request, &wait).await?;
    let warning =
        is_waiting.then(|| "the erasers for the attributes that its users keep are still being fitted".into());
    Ok(Json((record, warning.into_iter().collect()).into()))
}

/// Waits for the erasers that a request's users need now. Returns whether the time ran out first.
async fn await_sets(state: &AppState, request: &Request, wait: &Wait) -> Result<bool> {
    if wait.wait.is_none() {
        return Ok(false);
    }
    wait.until(state, || requests::is_fitting_for(&state.store, request), |is_fitting| !is_fitting).await
}

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct UserRemoved {
    #[serde(flatten)]
    request: Request,
    user_id: UserId,
    /// The other requests for this attribute that cover the user, or will once they are active.
    still_covered_by: Vec<Uuid>,
}

/// Take one user off a request
///
/// A request that is left with no user is withdrawn. Repeating the call changes nothing. `wait` is as for a withdrawal.
#[cfg_attr(feature = "openapi", utoipa::path(delete, path = "/v1/unlearning-requests/{id}/users/{user}", tag = "requests",
    params(("id" = Uuid, Path, example = "0b8f6c1e-52a4-4c3e-9d57-3f1a7c2e9b10"), ("user" = String, Path, example = "1"), Wait),
    responses((status = OK, description = "The request as it is now", body = UserRemoved))))]
pub async fn remove_user(
    state: Shared,
    Extension(actor): Extension<Actor>,
    Path((id, user_id)): Path<(Uuid, UserId)>,
    Query(wait): Query<Wait>,
) -> ApiResult<Json<UserRemoved>> {
    let still_covered_by = requests::remove_user(&state.store, &actor, id, &user_id).await?;
    let request = state.store.read().await?.request(id).await?;
    await_sets(&state, &request, &wait).await?;
    Ok(Json(UserRemoved { request, user_id, still_covered_by }))
}
