//! An item, without the values of its vector.

use recuse_core::dataset::{ItemId, Properties};
use recuse_store as store;
use serde::Serialize;

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Item {
    item_id: ItemId,
    title: Option<String>,
    categories: Vec<String>,
    properties: Properties,
    /// A hidden item is in no list.
    hidden: bool,
    /// If it was given a `vector`: the model version that it counts for.
    #[serde(skip_serializing_if = "Option::is_none")]
    vector_model_version: Option<i64>,
}

impl From<store::Item> for Item {
    fn from(item: store::Item) -> Self {
        Self {
            item_id: item.item_id,
            title: item.title,
            categories: item.categories,
            properties: item.properties,
            hidden: item.hidden,
            vector_model_version: item.vector.map(|vector| vector.model_version),
        }
    }
}
