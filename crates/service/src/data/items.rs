use recuse_core::dataset::{ItemDetails, ItemId};
use recuse_core::error::Result;
use recuse_store::{Actor, EventKind, Item, ItemVector, Store};

use super::clicks::begin_edit;
use crate::stored_model::check_model;

/// What a change does to a value that may be absent.
#[derive(Default)]
pub enum Edit<T> {
    #[default]
    Keep,
    Clear,
    Set(T),
}

impl<T: Clone> Edit<T> {
    pub fn applied_to(&self, old: Option<T>) -> Option<T> {
        match self {
            Self::Keep => old,
            Self::Clear => None,
            Self::Set(new) => Some(new.clone()),
        }
    }
}

pub struct ItemChange {
    pub details: ItemDetails,
    /// `None` keeps what is stored.
    pub hidden: Option<bool>,
    pub vector: Edit<ItemVector>,
}

/// Creates or updates an item.
pub async fn put_item(store: &Store, actor: &Actor, id: &ItemId, change: ItemChange) -> Result<Item> {
    let details = change.details.checked()?;
    let mut write = begin_edit(store, actor).await?;
    let mut merge = write.merge();
    merge.add_items(&[(id, Some(&details))]).await?;
    merge.finish(Some(EventKind::ItemEdited)).await?;

    if let Some(hidden) = change.hidden {
        write.set_hidden(id, hidden).await?;
    }
    match change.vector {
        Edit::Keep => {}
        Edit::Clear => write.set_item_vector(id, None).await?,
        Edit::Set(vector) => {
            check_model(vector.model_version, write.state().await?.model_version)?;
            write.set_item_vector(id, Some(&vector)).await?;
        }
    }

    let item = write.item(id).await?;
    write.commit().await?;
    Ok(item)
}
