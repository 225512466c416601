use axum::http::StatusCode;
use axum::{Extension, Json};
use recuse_core::name::Name;
use recuse_store::{Actor, Page};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::caller::Caller;
use super::extract::{Body, NoParameters, Path, Query};
use super::problem::ApiResult;
use super::state::Shared;
use super::wire;
use crate::edits;

#[derive(Serialize, ToSchema)]
pub struct CallerRecord {
    actor: wire::Actor,
    role: wire::Role,
    max_depth: Option<u32>,
}

/// Ask whom the service takes you for
#[utoipa::path(get, path = "/v1/caller", tag = "keys", responses((status = OK, description = "Your key's name and role", body = CallerRecord)))]
pub async fn get_caller(Extension(caller): Extension<Caller>, _: Query<NoParameters>) -> Json<CallerRecord> {
    Json(CallerRecord { actor: caller.actor.into(), role: caller.role.into(), max_depth: caller.max_depth })
}

/// List the named keys
#[utoipa::path(get, path = "/v1/keys", tag = "keys",
    responses((status = OK, description = "All keys, the revoked ones too, on one page", body = wire::Page<wire::AccessKey>)))]
pub async fn list_keys(state: Shared, _: Query<NoParameters>) -> ApiResult<Json<wire::Page<wire::AccessKey>>> {
    Ok(Json(Page { items: state.store.read().await?.access_keys().await?, next_cursor: None }.into()))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"name": "shop-frontend", "role": "serve", "max_depth": 20})))]
pub struct NewKey {
    name: wire::Name,
    role: wire::Role,
    /// It gets no item further down a list, and cannot use `allow`, `exclude` or `include_seen`.
    #[schema(minimum = 1)]
    max_depth: Option<u32>,
}

#[derive(Serialize, ToSchema)]
pub struct CreatedKey {
    #[serde(flatten)]
    record: wire::AccessKey,
    /// It is not stored, and never shown again.
    key: String,
}

/// Create a named key
///
/// Once there is one, every route under `/v1` needs a key.
#[utoipa::path(post, path = "/v1/keys", tag = "keys", request_body = NewKey,
    responses((status = CREATED, description = "The key", body = CreatedKey)))]
pub async fn create_key(
    state: Shared,
    Extension(actor): Extension<Actor>,
    _: Query<NoParameters>,
    Body(new): Body<NewKey>,
) -> ApiResult<(StatusCode, Json<CreatedKey>)> {
    let (record, key) = edits::create_key(&state.store, &actor, &new.name.0, new.role.into(), new.max_depth).await?;
    Ok((StatusCode::CREATED, Json(CreatedKey { record: record.into(), key })))
}

/// Revoke a named key
///
/// It opens nothing on any replica when the answer arrives. Repeating the call changes nothing.
#[utoipa::path(delete, path = "/v1/keys/{name}", tag = "keys", params(("name" = String, Path, example = "shop-frontend")),
    responses((status = OK, description = "The revoked key", body = wire::AccessKey)))]
pub async fn revoke_key(
    state: Shared,
    Extension(actor): Extension<Actor>,
    Path(name): Path<Name>,
    _: Query<NoParameters>,
) -> ApiResult<Json<wire::AccessKey>> {
    Ok(Json(edits::revoke_key(&state.store, &actor, &name).await?.into()))
}
