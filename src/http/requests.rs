use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use uuid::Uuid;

use super::extract::{Body, Count, Cursor, Nothing, Path, Query, not_null, window};
use super::waiting::Wait;
use super::{Service, Shared};
use crate::audit::Limits;
use crate::dataset::{AttributeName, UserId};
use crate::erasure::{Choice, Method, Params};
use crate::error::{Code, Result};
use crate::jobs::requests::{self, Filed};
use crate::store::{Actor, Ask, Fallback, Page, Request, RequestFilter, RequestRecord, Scope, Status};

const MOST_USERS: usize = 100_000;
const MOST_REASON_CHARS: usize = 2000;
const MOST_KEY_BYTES: usize = 255;

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"attribute": "gender", "users": ["1"], "reason": "objection 2024-117"})))]
pub struct NewRequest {
    attribute: AttributeName,
    /// Leave it out to cover everyone. The users need not be known yet, nor have a label.
    #[serde(default, deserialize_with = "not_null")]
    #[schema(nullable = false, min_items = 1, max_items = 100_000)]
    users: Option<Vec<UserId>>,
    method: Option<Method>,
    params: Option<Params>,
    limits: Option<Limits>,
    /// Serve the covered users the popular list from now on, whenever no module is in force for them.
    until_active: Option<Fallback>,
    /// Kept for the report.
    #[schema(max_length = 2000)]
    reason: Option<String>,
}

impl NewRequest {
    fn validate(self) -> Result<(Ask, Option<Vec<UserId>>)> {
        let Self { attribute, mut users, method, params, limits, until_active, reason } = self;
        if let Some(users) = &mut users {
            if !(1..=MOST_USERS).contains(&users.len()) {
                let rule = format!(
                    "users: expected 1 to {MOST_USERS} ids, not {}; leave it out to cover everyone",
                    users.len()
                );
                return Err(Code::InvalidField.because(rule));
            }
            users.sort();
            users.dedup();
        }
        if reason.as_ref().is_some_and(|text| text.chars().count() > MOST_REASON_CHARS || text.contains('\0')) {
            return Err(
                Code::InvalidField.because(format!("reason: at most {MOST_REASON_CHARS} characters, and no NUL"))
            );
        }
        let (choice, limits) = (Choice::new(method, params.unwrap_or_default())?, limits.unwrap_or_default());
        limits.validate()?;
        Ok((Ask { attribute, choice, limits, until_active, reason }, users))
    }
}

fn idempotency_key(headers: &HeaderMap) -> Result<Option<&str>> {
    let invalid =
        || Code::InvalidParameter.because(format!("Idempotency-Key: expected 1 to {MOST_KEY_BYTES} ASCII characters"));
    let Some(value) = headers.get("idempotency-key") else { return Ok(None) };
    value.to_str().ok().filter(|key| (1..=MOST_KEY_BYTES).contains(&key.len())).map(Some).ok_or_else(invalid)
}

async fn settled(service: &Service, id: Uuid, wait: &Wait) -> Result<RequestRecord> {
    if wait.wait.is_some() {
        let fetch = || async move { service.store.read().await?.request(id).await };
        wait.until(service, fetch, |request| !request.status.is_pending()).await?;
    }
    let mut read = service.store.read().await?;
    let request = read.request(id).await?;
    read.record(request).await
}

/// Ask to stop using an attribute
///
/// If the attribute has a module that will do, the request is active at once. Otherwise a module is
/// trained and audited first. `queued` and `training` protect nobody, unless `until_active` is set.
#[utoipa::path(post, path = "/v1/unlearning-requests", tag = "requests", request_body = NewRequest,
    params(Wait, ("Idempotency-Key" = Option<String>, Header, nullable = false, min_length = 1, max_length = 255,
        description = "A repeat with this key files nothing, and returns the first request as it is now")),
    responses(
        (status = CREATED, description = "With `wait`: it is no longer pending; read `status`", body = RequestRecord),
        (status = ACCEPTED, description = "It is stored", body = RequestRecord, headers(("Location" = String)))))]
pub async fn file_request(
    service: Shared,
    Extension(actor): Extension<Actor>,
    headers: HeaderMap,
    Query(wait): Query<Wait>,
    Body(body): Body<NewRequest>,
) -> Result<Response> {
    let (ask, users) = body.validate()?;
    let filed = requests::file(&service.store, &actor, &ask, users.as_deref(), idempotency_key(&headers)?).await?;
    let replayed = matches!(filed, Filed::Replayed(_)).then_some([("idempotency-replayed", "true")]);
    let record = match filed {
        Filed::Active(record) => *record,
        Filed::New(id) | Filed::Replayed(id) => settled(&service, id, &wait).await.map_err(|error| {
            error.code.because(format!("the request is stored as {id}, but cannot be read back: {error}"))
        })?,
    };
    let status = if wait.wait.is_some() && !record.request.status.is_pending() {
        StatusCode::CREATED
    } else {
        StatusCode::ACCEPTED
    };
    let location = format!("/v1/unlearning-requests/{}", record.request.id);
    Ok((status, [(header::LOCATION, location)], replayed, Json(record)).into_response())
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Filter {
    /// Only requests that list this user, or cover everyone.
    #[param(value_type = Option<String>)]
    user: Option<UserId>,
    #[param(value_type = Option<String>)]
    attribute: Option<AttributeName>,
    #[param(inline)]
    status: Option<Status>,
    #[param(inline)]
    scope: Option<Scope>,
    /// Start at the newest, and go back.
    newest_first: Option<bool>,
    #[param(value_type = Option<String>)]
    cursor: Option<Cursor>,
    #[param(value_type = Option<u32>, minimum = 1, maximum = 1000, default = 100)]
    limit: Option<Count<1000>>,
}

/// List requests
#[utoipa::path(get, path = "/v1/unlearning-requests", tag = "requests", params(Filter),
    responses((status = OK, description = "A page of requests", body = Page<RequestRecord>)))]
pub async fn list_requests(service: Shared, Query(filter): Query<Filter>) -> Result<Json<Page<RequestRecord>>> {
    let Filter { user, attribute, status, scope, newest_first, cursor, limit } = filter;
    let mut read = service.store.read().await?;
    let page = read
        .requests(
            &RequestFilter { user, attribute, status, scope, with_removals: false },
            window(cursor, limit, newest_first),
        )
        .await?;
    let (mut items, mut listed) = (Vec::<RequestRecord>::new(), 0);
    for request in page.items {
        // A full page of the largest requests would not fit in memory.
        if listed >= MOST_USERS {
            let next_cursor = items.last().map(|last| last.request.cursor());
            return Ok(Json(Page { items, next_cursor }));
        }
        let record = read.record(request).await?;
        listed += record.users.as_ref().map_or(0, Vec::len);
        items.push(record);
    }
    Ok(Json(Page { items, next_cursor: page.next_cursor }))
}

/// Get a request, with its audit
#[utoipa::path(get, path = "/v1/unlearning-requests/{id}", tag = "requests", params(("id" = Uuid, Path, example = "0b8f6c1e-52a4-4c3e-9d57-3f1a7c2e9b10"), Wait),
    responses((status = OK, description = "The request", body = RequestRecord)))]
pub async fn get_request(
    service: Shared,
    Path(id): Path<Uuid>,
    Query(wait): Query<Wait>,
) -> Result<Json<RequestRecord>> {
    settled(&service, id, &wait).await.map(Json)
}

/// Withdraw a request
///
/// It has taken effect on every replica when the answer arrives. A request in training is
/// cancelled. Repeating the call changes nothing.
#[utoipa::path(delete, path = "/v1/unlearning-requests/{id}", tag = "requests", params(("id" = Uuid, Path, example = "0b8f6c1e-52a4-4c3e-9d57-3f1a7c2e9b10")),
    responses((status = OK, description = "The withdrawn request", body = RequestRecord)))]
pub async fn withdraw_request(
    service: Shared,
    Extension(actor): Extension<Actor>,
    Path(id): Path<Uuid>,
    _: Query<Nothing>,
) -> Result<Json<RequestRecord>> {
    requests::withdraw(&service.store, &actor, id).await?;
    settled(&service, id, &Wait { wait: None }).await.map(Json)
}

#[derive(Serialize, ToSchema)]
pub struct UserRemoved {
    #[serde(flatten)]
    request: Request,
    user_id: UserId,
    /// The other requests for this attribute that cover the user, or will once they are active.
    still_covered_by: Vec<Uuid>,
}

/// Take one user off a request
///
/// A request that is left with no user is withdrawn. Repeating the call changes nothing.
#[utoipa::path(delete, path = "/v1/unlearning-requests/{id}/users/{user}", tag = "requests",
    params(("id" = Uuid, Path, example = "0b8f6c1e-52a4-4c3e-9d57-3f1a7c2e9b10"), ("user" = String, Path, example = "1")),
    responses((status = OK, description = "The request as it is now", body = UserRemoved)))]
pub async fn remove_user(
    service: Shared,
    Extension(actor): Extension<Actor>,
    Path((id, user_id)): Path<(Uuid, UserId)>,
    _: Query<Nothing>,
) -> Result<Json<UserRemoved>> {
    let still_covered_by = requests::remove_user(&service.store, &actor, id, &user_id).await?;
    Ok(Json(UserRemoved { request: service.store.read().await?.request(id).await?, user_id, still_covered_by }))
}
