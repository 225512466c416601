//! An item's details, and its vector.

use axum::{Extension, Json};
use recuse_core::dataset::{ItemDetails, ItemId};
use recuse_core::error::{Code, Result};
use recuse_core::numeric::is_nonzero;
use recuse_store::{Actor, ItemVector};
use serde::{Deserialize, Deserializer};
use utoipa::ToSchema;

use super::extract::{Body, NoParameters, Path, Query, not_null};
use super::problem::ApiResult;
use super::state::Shared;
use super::wire;
use crate::edits::{self, ItemChange};
use crate::serving::Snapshot;
use crate::stored_model::check_model;

/// What is left out stays as it is, and null clears it.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"title": "Night Train", "categories": ["Drama"], "hidden": false})))]
pub struct ItemEdit {
    #[serde(default, deserialize_with = "null_clears")]
    #[schema(max_length = 2000)]
    title: Option<String>,
    #[serde(default, deserialize_with = "null_clears")]
    #[schema(max_items = 100)]
    categories: Option<Vec<String>>,
    #[serde(default, deserialize_with = "not_null")]
    #[schema(nullable = false)]
    hidden: Option<bool>,
    /// The item is listed by this vector from now on, for as long as the active model is served.
    #[serde(default, deserialize_with = "not_null")]
    vector: Option<Option<wire::Vector>>,
    /// With `vector`: the model that it was made for. It is refused if another is active.
    model_version: Option<i64>,
}

fn item_vector(snapshot: &Snapshot, vector: wire::Vector, model_version: Option<i64>) -> Result<ItemVector> {
    let dim = snapshot.item_side()?.dim();
    let model_version = model_version.or(snapshot.model_version()).unwrap_or_default();
    check_model(model_version, snapshot.model_version())?;
    let values = vector.with_dim(Some(dim), "vector")?;
    match is_nonzero(&values) {
        true => Ok(ItemVector { model_version, values }),
        false => Err(Code::InvalidField.because("vector: it is all zeros; send null to take a vector away")),
    }
}

fn null_clears<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    Ok(Some(Option::deserialize(deserializer)?.unwrap_or_default()))
}

/// Edit or hide an item
///
/// An unknown item is added. Without a `vector`, it is folded in once three users have it.
#[utoipa::path(put, path = "/v1/items/{id}", tag = "data", request_body = ItemEdit,
    params(("id" = String, Path, example = "1")),
    responses((status = OK, description = "The item as it is now", body = wire::Item)))]
pub async fn put_item(
    state: Shared,
    Extension(actor): Extension<Actor>,
    Path(id): Path<ItemId>,
    _: Query<NoParameters>,
    Body(edit): Body<ItemEdit>,
) -> ApiResult<Json<wire::Item>> {
    let vector = match edit.vector {
        Some(Some(vector)) => Some(Some(item_vector(&*state.live.current().await, vector, edit.model_version)?)),
        Some(None) => Some(None),
        None => None,
    };
    let details = ItemDetails { title: edit.title, categories: edit.categories };
    let change = ItemChange { details, hidden: edit.hidden, vector };
    Ok(Json(edits::put_item(&state.store, &actor, &id, change).await?.into()))
}

/// Get an item
#[utoipa::path(get, path = "/v1/items/{id}", tag = "data", params(("id" = String, Path, example = "1")),
    responses((status = OK, description = "The item", body = wire::Item)))]
pub async fn get_item(state: Shared, Path(id): Path<ItemId>, _: Query<NoParameters>) -> ApiResult<Json<wire::Item>> {
    Ok(Json(state.store.read().await?.item(&id).await?.into()))
}
