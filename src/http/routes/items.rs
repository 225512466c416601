//! The catalogue.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::{Extension, Json};
use recuse_core::dataset::{ItemDetails, ItemId, PropertyName};
use recuse_core::error::{Code, Result};
use recuse_core::numeric::is_nonzero;
use recuse_formats::Written;
use recuse_service::data::{self, DeclaredTypes, Edit, ItemChange};
use recuse_service::serving::{Live, Snapshot};
use recuse_service::stored_model::check_model;
use recuse_store::{Actor, ItemVector, Page};
use serde::{Deserialize, Deserializer};

use crate::http::server::state::Shared;
use crate::http::wire;
use crate::http::wire::bounded::AtMost;
use crate::http::wire::extract::{Body, NoParameters, Paging, Path, Query, not_null, set_or_clear, window};
use crate::http::wire::problem::ApiResult;

const MAX_ITEMS: usize = 10_000;

/// What is left out stays as it is, and null clears it.
#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "openapi", schema(examples(json!({"title": "Night Train", "categories": ["Drama"], "properties": {"in_stock": true}, "hidden": false}))))]
pub struct ItemEdit {
    /// Needed in bulk. With an id in the path, it must be that one.
    item_id: Option<ItemId>,
    #[serde(default, deserialize_with = "null_clears")]
    #[cfg_attr(feature = "openapi", schema(max_length = 2000))]
    title: Option<String>,
    #[serde(default, deserialize_with = "null_clears")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<Vec<String>>, max_items = 100))]
    categories: Option<AtMost<String, { ItemDetails::MAX_CATEGORIES }>>,
    /// Strings, numbers, booleans and lists of strings, for `where`. Each is read as its property's type. Those that it does not name stay, and null deletes one.
    #[serde(default, deserialize_with = "set_or_clear")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<Object>))]
    properties: Edit<BTreeMap<PropertyName, Option<Written>>>,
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

impl ItemEdit {
    async fn into_change(self, id: ItemId, live: &Live, snapshot: &mut Option<Arc<Snapshot>>) -> Result<ItemChange> {
        let vector = match self.vector {
            Edit::Keep => Edit::Keep,
            Edit::Clear => Edit::Clear,
            Edit::Set(vector) => {
                let current = match snapshot.take() {
                    Some(current) => current,
                    None => live.current().await,
                };
                Edit::Set(item_vector(snapshot.insert(current), vector, self.model_version)?)
            }
        };
        let details = ItemDetails {
            title: self.title,
            categories: self.categories.map(|names| names.0),
            hidden: self.hidden,
            clears_properties: matches!(self.properties, Edit::Clear),
            ..ItemDetails::default()
        };
        let properties = self.properties.applied_to(None).unwrap_or_default();
        Ok(ItemChange { id, details: details.checked()?, properties, vector })
    }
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
/// An unknown item is added. Without a `vector`, it is placed by its categories and properties, and then by its first users.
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
    if edit.item_id.as_ref().is_some_and(|own| *own != id) {
        return Err(Code::InvalidField.because("item_id: it is not the id in the path").into());
    }
    let change = edit.into_change(id, &state.live, &mut None).await?;
    Ok(Json(data::put_item(&state.store, &actor, change).await?.into()))
}

#[derive(Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "openapi", schema(examples(json!({"items": [{"item_id": "1", "properties": {"in_stock": false}}]}))))]
pub struct ItemEdits {
    #[cfg_attr(feature = "openapi", schema(value_type = Vec<ItemEdit>, max_items = 10_000))]
    items: AtMost<ItemEdit, MAX_ITEMS>,
    /// The types of some properties, which otherwise follow from their first values. Stored values are converted.
    #[serde(default)]
    #[cfg_attr(feature = "openapi", schema(value_type = BTreeMap<String, recuse_core::dataset::PropertyType>))]
    types: DeclaredTypes,
}

/// Edit many items
///
/// Each is as in `PUT /v1/items/{id}`, with its `item_id`. A call takes effect whole or not at all.
#[cfg_attr(feature = "openapi", utoipa::path(post, path = "/v1/items", tag = "data", request_body = ItemEdits,
    responses((status = OK, description = "They are stored", body = wire::BulkStored))))]
pub async fn put_items(
    state: Shared,
    Extension(actor): Extension<Actor>,
    _: Query<NoParameters>,
    Body(ItemEdits { items, types }): Body<ItemEdits>,
) -> ApiResult<Json<wire::BulkStored>> {
    let mut snapshot = None;
    let mut changes = Vec::new();
    for (place, mut edit) in items.0.into_iter().enumerate() {
        let id = edit
            .item_id
            .take()
            .ok_or_else(|| Code::InvalidField.because(format!("items[{place}]: `item_id` is missing")))?;
        let change = edit.into_change(id, &state.live, &mut snapshot).await;
        changes.push(change.map_err(|cause| cause.code.because(format!("items[{place}]: {cause}")))?);
    }
    Ok(Json(wire::BulkStored {
        accepted: changes.len(),
        new: data::put_items(&state.store, &actor, &changes, &types).await?,
    }))
}

/// List the items
#[cfg_attr(feature = "openapi", utoipa::path(get, path = "/v1/items", tag = "data", params(Paging),
    responses((status = OK, description = "A page of items, with the hidden ones", body = Page<wire::Item>))))]
pub async fn list_items(state: Shared, Query(paging): Query<Paging>) -> ApiResult<Json<Page<wire::Item>>> {
    let window = window(paging.cursor, paging.limit, paging.newest_first);
    Ok(Json(state.store.read().await?.items(window).await?.map(Into::into)))
}

/// Get an item
#[cfg_attr(feature = "openapi", utoipa::path(get, path = "/v1/items/{id}", tag = "data", params(("id" = String, Path, example = "1")),
    responses((status = OK, description = "The item", body = wire::Item))))]
pub async fn get_item(state: Shared, Path(id): Path<ItemId>, _: Query<NoParameters>) -> ApiResult<Json<wire::Item>> {
    Ok(Json(state.store.read().await?.item(&id).await?.into()))
}
