use axum::http::StatusCode;
use axum::{Extension, Json};
use recuse_core::name::Name;
use recuse_service::keys;
use recuse_store::{AccessKey, Actor, Grant, Page, Role};
use serde::{Deserialize, Serialize};

use crate::http::auth::caller::Caller;
use crate::http::server::state::Shared;
use crate::http::wire::extract::{Body, NoParameters, Path, Query};
use crate::http::wire::problem::ApiResult;

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct CallerRecord {
    actor: Actor,
    #[serde(flatten)]
    grant: Grant,
    /// Whether this is `recuse demo` on a scratch database, which is deleted when it stops.
    is_demo: bool,
}

/// Ask whom the service takes you for
#[cfg_attr(feature = "openapi", utoipa::path(get, path = "/v1/caller", tag = "keys", responses((status = OK, description = "Your key's name and role", body = CallerRecord))))]
pub async fn get_caller(
    state: Shared,
    Extension(caller): Extension<Caller>,
    _: Query<NoParameters>,
) -> Json<CallerRecord> {
    Json(CallerRecord { actor: caller.actor, grant: caller.grant, is_demo: state.is_demo })
}

/// List the named keys
#[cfg_attr(feature = "openapi", utoipa::path(get, path = "/v1/keys", tag = "keys",
    responses((status = OK, description = "All keys, the revoked ones too, on one page", body = Page<AccessKey>))))]
pub async fn list_keys(state: Shared, _: Query<NoParameters>) -> ApiResult<Json<Page<AccessKey>>> {
    Ok(Json(Page { items: state.store.read().await?.access_keys().await?, next_cursor: None }))
}

#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "openapi", schema(examples(json!({"name": "shop-frontend", "role": "serve", "max_depth": 20}))))]
pub struct NewKey {
    name: Name,
    role: Role,
    /// It gets no item further down a list, has no filter but `exclude`, and cannot post interactions.
    #[cfg_attr(feature = "openapi", schema(minimum = 1))]
    max_depth: Option<u32>,
    /// It may get all that is held about a person, with their labels.
    #[serde(default)]
    may_disclose: bool,
}

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct CreatedKey {
    #[serde(flatten)]
    record: AccessKey,
    /// It is not stored, and never shown again.
    key: String,
}

/// Create a named key
///
/// Once there is one, every route under `/v1` needs a key.
#[cfg_attr(feature = "openapi", utoipa::path(post, path = "/v1/keys", tag = "keys", request_body = NewKey,
    responses((status = CREATED, description = "The key", body = CreatedKey))))]
pub async fn create_key(
    state: Shared,
    Extension(actor): Extension<Actor>,
    _: Query<NoParameters>,
    Body(new): Body<NewKey>,
) -> ApiResult<(StatusCode, Json<CreatedKey>)> {
    let grant = Grant { role: new.role, max_depth: new.max_depth, may_disclose: new.may_disclose };
    let (record, key) = keys::create_key(&state.store, &actor, &new.name, grant).await?;
    Ok((StatusCode::CREATED, Json(CreatedKey { record, key })))
}

/// Revoke a named key
///
/// It opens nothing on any replica when the answer arrives. Repeating the call changes nothing.
#[cfg_attr(feature = "openapi", utoipa::path(delete, path = "/v1/keys/{name}", tag = "keys", params(("name" = String, Path, example = "shop-frontend")),
    responses((status = OK, description = "The revoked key", body = AccessKey))))]
pub async fn revoke_key(
    state: Shared,
    Extension(actor): Extension<Actor>,
    Path(name): Path<Name>,
    _: Query<NoParameters>,
) -> ApiResult<Json<AccessKey>> {
    Ok(Json(keys::revoke_key(&state.store, &actor, &name).await?))
}
