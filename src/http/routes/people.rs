//! A person's rights: what applies to them, access to their data, and their deletion.

use axum::http::HeaderMap;
use axum::response::{Html, IntoResponse, Response};
use axum::{Extension, Json};
use recuse_core::dataset::UserId;
use recuse_core::error::Code;
use recuse_service::data;
use recuse_service::evidence::{DeletionReceipt, Disclosure, delete_models_holding};
use recuse_store::{Actor, Page};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::http::server::state::Shared;
use crate::http::wire;
use crate::http::wire::extract::{Count, Cursor, NoParameters, Path, Query, window};
use crate::http::wire::format::Format;
use crate::http::wire::problem::ApiResult;

/// Ask what applies to a user now
///
/// It shows no label and no history. The user need not be known.
#[cfg_attr(feature = "openapi", utoipa::path(get, path = "/v1/users/{id}", tag = "people", params(("id" = String, Path, example = "1")),
    responses((status = OK, description = "What is erased for them, their other ids, and their deletions", body = wire::Standing))))]
pub async fn get_user(
    state: Shared,
    Path(user): Path<UserId>,
    _: Query<NoParameters>,
) -> ApiResult<Json<wire::Standing>> {
    Ok(Json(state.standing(user).await?.into()))
}

#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(deny_unknown_fields)]
pub struct DisclosureOptions {
    /// By default JSON, or HTML if `Accept` starts with `text/html`.
    #[cfg_attr(feature = "openapi", param(inline))]
    format: Option<Format>,
}

/// Get all that is held about a person
///
/// It is the one way to see a label, and is logged. Besides `admin`, it is open to keys with `may_disclose`.
#[cfg_attr(feature = "openapi", utoipa::path(post, path = "/v1/users/{id}/disclosure", tag = "people", params(("id" = String, Path, example = "1"), DisclosureOptions),
    responses((status = OK, description = "Their data", content((wire::Disclosure = "application/json"), (String = "text/html"))))))]
pub async fn disclose(
    state: Shared,
    Extension(actor): Extension<Actor>,
    headers: HeaderMap,
    Path(user): Path<UserId>,
    Query(options): Query<DisclosureOptions>,
) -> ApiResult<Response> {
    let disclosure = Disclosure::make(&state.store, &actor, &*state.live.current().await, user).await?;
    Ok(match Format::of(options.format, &headers) {
        Format::Html => Html(disclosure.page()).into_response(),
        Format::Json => Json(wire::Disclosure::from(disclosure)).into_response(),
    })
}

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct UserDeleted {
    /// Always true.
    deleted: bool,
    #[serde(flatten)]
    receipt: wire::DeletionReceipt,
    /// A sentence for each attribute in force that has too few labels now.
    warnings: Vec<String>,
}

/// Delete a user
///
/// All their ids, labels and interactions go, and no import or rollback brings them back. Repeating the
/// call changes nothing, and gives the same receipt.
#[cfg_attr(feature = "openapi", utoipa::path(delete, path = "/v1/users/{id}", tag = "people", params(("id" = String, Path, example = "4000")),
    responses((status = OK, description = "The user is gone", body = UserDeleted))))]
pub async fn delete_user(
    state: Shared,
    Extension(actor): Extension<Actor>,
    Path(user): Path<UserId>,
    _: Query<NoParameters>,
) -> ApiResult<Json<UserDeleted>> {
    let receipt = data::delete_user(&state.store, &actor, &user).await?;
    let receipt = DeletionReceipt::read(&mut state.store.read().await?, receipt).await?.into();
    Ok(Json(UserDeleted { deleted: true, receipt, warnings: state.label_warnings().await? }))
}

#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(deny_unknown_fields)]
pub struct DeletionFilter {
    /// Only the deletions of this person.
    #[cfg_attr(feature = "openapi", param(value_type = Option<String>))]
    user: Option<UserId>,
    /// Start at the newest, and go back.
    newest_first: Option<bool>,
    #[cfg_attr(feature = "openapi", param(value_type = Option<String>))]
    cursor: Option<Cursor>,
    #[cfg_attr(feature = "openapi", param(value_type = Option<u32>, minimum = 1, maximum = 1000, default = 100, example = 10))]
    limit: Option<Count<1000>>,
}

/// List the receipts of deletions
#[cfg_attr(feature = "openapi", utoipa::path(get, path = "/v1/deletions", tag = "people", params(DeletionFilter),
    responses((status = OK, description = "A page of receipts", body = Page<wire::DeletionReceipt>))))]
pub async fn list_deletions(
    state: Shared,
    Query(filter): Query<DeletionFilter>,
) -> ApiResult<Json<Page<wire::DeletionReceipt>>> {
    let mut read = state.store.read().await?;
    let window = window(filter.cursor, filter.limit, filter.newest_first);
    let page = read.deletions(filter.user.map(|id| id.digest()), window).await?;
    let mut items = Vec::new();
    for deletion in page.items {
        items.push(DeletionReceipt::of(&mut read, deletion).await?.into());
    }
    Ok(Json(Page { items, next_cursor: page.next_cursor }))
}

/// Get the receipt of a deletion
#[cfg_attr(feature = "openapi", utoipa::path(get, path = "/v1/deletions/{receipt}", tag = "people", params(("receipt" = Uuid, Path, example = "0b8f6c1e-52a4-4c3e-9d57-3f1a7c2e9b10")),
    responses((status = OK, description = "The receipt as it is now", body = wire::DeletionReceipt))))]
pub async fn get_deletion(
    state: Shared,
    Path(receipt): Path<Uuid>,
    _: Query<NoParameters>,
) -> ApiResult<Json<wire::DeletionReceipt>> {
    Ok(Json(DeletionReceipt::read(&mut state.store.read().await?, receipt).await?.into()))
}

#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(deny_unknown_fields)]
pub struct NamedVersions {
    /// Deletes only these, such as `2,3`, whatever has become old since the receipt was read.
    #[cfg_attr(feature = "openapi", param(pattern = "^[0-9]{1,18}(,[0-9]{1,18})*$"))]
    versions: Option<String>,
}

/// Delete the old model versions that hold a deleted person
///
/// The active model stays. No rollback to the others is possible afterwards.
#[cfg_attr(feature = "openapi", utoipa::path(delete, path = "/v1/deletions/{receipt}/models", tag = "people", params(("receipt" = Uuid, Path, example = "0b8f6c1e-52a4-4c3e-9d57-3f1a7c2e9b10"), NamedVersions),
    responses((status = OK, description = "The receipt as it is now", body = wire::DeletionReceipt))))]
pub async fn delete_models(
    state: Shared,
    Extension(actor): Extension<Actor>,
    Path(receipt): Path<Uuid>,
    Query(NamedVersions { versions }): Query<NamedVersions>,
) -> ApiResult<Json<wire::DeletionReceipt>> {
    let only = versions.map(|text| text.split(',').map(str::parse).collect::<Result<Vec<i64>, _>>()).transpose();
    let only =
        only.map_err(|_| Code::InvalidParameter.because("versions: expected numbers, with commas between them"))?;
    delete_models_holding(&state.store, &actor, receipt, only.as_deref()).await?;
    Ok(Json(DeletionReceipt::read(&mut state.store.read().await?, receipt).await?.into()))
}
