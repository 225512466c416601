//! The ids that are one person.

use axum::{Extension, Json};
use recuse_core::dataset::UserId;
use recuse_service::data;
use recuse_store::Actor;
use serde::{Deserialize, Serialize};

use crate::http::server::state::Shared;
use crate::http::wire;
use crate::http::wire::extract::{Body, NoParameters, Path, Query};
use crate::http::wire::problem::ApiResult;

#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "openapi", schema(examples(json!({"from": "visitor-7"}))))]
pub struct Visitor {
    /// The id that they had before they signed in.
    from: UserId,
}

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Merged {
    user_id: UserId,
}

/// Merge a visitor into a user
///
/// From now on both ids are one person, with one history, and a request that lists either covers both. Neither needs to
/// be known. A visitor who belongs to another user is refused with `already_merged`.
#[cfg_attr(feature = "openapi", utoipa::path(post, path = "/v1/users/{id}/merge", tag = "data", request_body = Visitor,
    params(("id" = String, Path, example = "1")),
    responses((status = OK, description = "They are one person now", body = Merged))))]
pub async fn merge_visitor(
    state: Shared,
    Extension(actor): Extension<Actor>,
    Path(user_id): Path<UserId>,
    _: Query<NoParameters>,
    Body(Visitor { from }): Body<Visitor>,
) -> ApiResult<Json<Merged>> {
    data::merge_visitor(&state.store, &actor, &from, &user_id).await?;
    Ok(Json(Merged { user_id }))
}

/// Undo a merge
///
/// The other id becomes a person again, with its own events and the ids that were merged into it. Every request that
/// covered the two goes on covering both.
#[cfg_attr(feature = "openapi", utoipa::path(delete, path = "/v1/users/{id}/ids/{other}", tag = "people",
    params(("id" = String, Path, example = "1"), ("other" = String, Path, example = "visitor-7")),
    responses((status = OK, description = "What applies to the user now", body = wire::Standing))))]
pub async fn undo_merge(
    state: Shared,
    Extension(actor): Extension<Actor>,
    Path((user, other)): Path<(UserId, UserId)>,
    _: Query<NoParameters>,
) -> ApiResult<Json<wire::Standing>> {
    data::undo_merge(&state.store, &actor, &user, &other).await?;
    Ok(Json(state.standing(user).await?.into()))
}
