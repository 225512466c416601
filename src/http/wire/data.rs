//! Items and attributes.

use recuse_core::dataset;
use recuse_store as store;
use serde::Serialize;
use utoipa::ToSchema;

use super::error::Error;
use super::values::{AttributeName, ItemId};

#[derive(Serialize, ToSchema)]
pub struct Item {
    item_id: ItemId,
    title: Option<String>,
    categories: Vec<String>,
    /// A hidden item is in no list.
    hidden: bool,
    /// If it was given a `vector`: the model version that it counts for.
    #[serde(skip_serializing_if = "Option::is_none")]
    vector_model_version: Option<i64>,
}

impl From<store::Item> for Item {
    fn from(item: store::Item) -> Self {
        Self {
            item_id: item.item_id.into(),
            title: item.title,
            categories: item.categories,
            hidden: item.hidden,
            vector_model_version: item.vector.map(|vector| vector.model_version),
        }
    }
}

#[derive(Serialize, ToSchema)]
pub struct AttributeRecord {
    name: AttributeName,
    #[serde(flatten)]
    census: Census,
}

impl From<store::AttributeRecord> for AttributeRecord {
    fn from(record: store::AttributeRecord) -> Self {
        Self { name: record.name.into(), census: record.census.into() }
    }
}

/// What may be shown of an attribute's labels: rounded counts, and no rare class by name.
#[derive(Serialize, ToSchema)]
pub struct Census {
    /// Empty while the attribute cannot be unlearned, or has not been counted by an import or a fit.
    classes: Vec<ClassCount>,
    /// Why the attribute cannot be unlearned yet, or if it is in force, what is wrong with it.
    obstacle: Option<Error>,
}

impl From<dataset::Census> for Census {
    fn from(census: dataset::Census) -> Self {
        Self {
            classes: census.classes.into_iter().map(Into::into).collect(),
            obstacle: census.obstacle.map(Into::into),
        }
    }
}

#[derive(Serialize, ToSchema)]
pub struct ClassCount {
    name: String,
    /// Rounded to tens, as of the last import or fit.
    users: usize,
}

impl From<dataset::ClassCount> for ClassCount {
    fn from(count: dataset::ClassCount) -> Self {
        Self { name: count.name, users: count.users }
    }
}
