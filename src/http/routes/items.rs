//! An item's details, and its vector.

use axum::{Extension, Json};
use recuse_core::dataset::{ItemDetails, ItemId};
use recuse_core::error::{Code, Result};
use recuse_core::numeric::is_nonzero;
use recuse_service::data::{self, Edit, ItemChange};
use recuse_service::serving::Snapshot;
use recuse_service::stored_model::check_model;
use recuse_store::{Actor, ItemVector};
use serde::{Deserialize, Deserializer};

use crate::http::server::state::Shared;
use crate::http::wire;
use crate::http::wire::bounded::AtMost;
use crate::http::wire::extract::{Body, NoParameters, Path, Query, not_null, set_or_clear};
use crate::http::wire::problem::ApiResult;

/// What is left out stays as it is, and null clears it.
#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "openapi", schema(examples(json!({"title": "Night Train", "categories": ["Drama"], "hidden": false}))))]
pub struct ItemEdit {
    #[serde(default, deserialize_with = "null_clears")]
    #[cfg_attr(feature = "openapi", schema(max_length = 2000))]
    title: Option<String>,
    #[serde(default, deserialize_with = "null_clears")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<Vec<String>>, max_items = 100))]
    categories: Option<AtMost<String, { ItemDetails::MAX_CATEGORIES }>>,
    #[serde(default, deserialize_with = "not_null")]
    #[cfg_attr(feature = "openapi", schema(nullable = false))]
    hidden: Option<bool>,
    /// The item is listed by this vector from now on, for as long as the active model is served.
    #[serde(default, deserialize_with = "set_or_clear")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<wire::Vector>))]
    vector: Edit<wire::Vector>,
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
#[cfg_attr(feature = "openapi", utoipa::path(put, path = "/v1/items/{id}", tag = "data", request_body = ItemEdit,
    params(("id" = String, Path, example = "1")),
    responses((status = OK, description = "The item as it is now", body = wire::Item))))]
pub async fn put_item(
    state: Shared,
    Extension(actor): Extension<Actor>,
    Path(id): Path<ItemId>,
    _: Query<NoParameters>,
    Body(edit): Body<ItemEdit>,
) -> ApiResult<Json<wire::Item>> {
    let vector = match edit.vector {
        Edit::Keep => Edit::Keep,
        Edit::Clear => Edit::Clear,
        Edit::Set(vector) => Edit::Set(item_vector(&*state.live.current().await, vector, edit.model_version)?),
    };
    let details = ItemDetails { title: edit.title, categories: edit.categories.map(|names| names.0) };
    let change = ItemChange { details, hidden: edit.hidden, vector };
    Ok(Json(data::put_item(&state.store, &actor, &id, change).await?.into()))
}

/// Get an item
#[cfg_attr(feature = "openapi", utoipa::path(get, path = "/v1/items/{id}", tag = "data", params(("id" = String, Path, example = "1")),
    responses((status = OK, description = "The item", body = wire::Item))))]
pub async fn get_item(state: Shared, Path(id): Path<ItemId>, _: Query<NoParameters>) -> ApiResult<Json<wire::Item>> {
    Ok(Json(state.store.read().await?.item(&id).await?.into()))
}
