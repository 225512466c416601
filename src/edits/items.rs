use recuse_core::dataset::{Dataset, ItemDetails, ItemId};
use recuse_core::error::{Code, Result};
use recuse_store::{Actor, EventKind, Item, ItemVector, Store};

use super::clicks::begin_edit;
use crate::stored_model::check_model;

const MAX_TEXT_CHARS: usize = 2000;
const MAX_CATEGORIES: usize = 100;

/// What is `None` stays as it is.
pub struct ItemChange {
    pub details: ItemDetails,
    pub hidden: Option<bool>,
    /// `Some(None)` takes away the vector that was given before.
    pub vector: Option<Option<ItemVector>>,
}

/// The item need not be known yet.
pub async fn put_item(store: &Store, actor: &Actor, id: &ItemId, change: ItemChange) -> Result<Item> {
    let ItemChange { details, hidden, vector } = change;
    let mut dataset = Dataset::default();
    let key = dataset.item(id.as_str())?;
    dataset.details.insert(key, validated(details)?);

    let mut write = begin_edit(store, actor).await?;
    write.merge(&dataset, Some(EventKind::ItemEdited)).await?;
    if let Some(hidden) = hidden {
        write.set_hidden(id, hidden).await?;
    }
    if let Some(vector) = vector {
        if let Some(given) = &vector {
            check_model(given.model_version, write.state().await?.model_version)?;
        }
        write.set_item_vector(id, vector.as_ref()).await?;
    }
    let item = write.item(id).await?;
    write.commit().await?;
    Ok(item)
}

fn validated(ItemDetails { title, categories }: ItemDetails) -> Result<ItemDetails> {
    let mut texts = title.iter().chain(categories.iter().flatten());
    if texts.any(|text| text.chars().count() > MAX_TEXT_CHARS || text.contains('\0'))
        || categories.as_ref().is_some_and(|names| names.len() > MAX_CATEGORIES)
    {
        return Err(Code::InvalidField.because(format!(
            "an item has at most {MAX_CATEGORIES} categories, and a title or category at most {MAX_TEXT_CHARS} characters and no NUL"
        )));
    }
    let categories = categories.map(|names| names.iter().map(|name| name.trim().to_owned()).collect());
    Ok(ItemDetails { title, categories })
}
