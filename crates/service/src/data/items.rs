use itertools::Itertools;
use recuse_core::dataset::{ItemDetails, ItemId};
use recuse_core::error::{Code, Result};
use recuse_store::{Actor, EventKind, Item, ItemVector, Store, WriteTransaction};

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
    pub id: ItemId,
    pub details: ItemDetails,
    pub vector: Edit<ItemVector>,
}

/// Creates or updates an item, and returns it.
pub async fn put_item(store: &Store, actor: &Actor, change: ItemChange) -> Result<Item> {
    let mut write = store.edit(actor).await?;
    change_items(&mut write, std::slice::from_ref(&change)).await?;
    let item = write.item(&change.id).await?;
    write.commit().await?;
    Ok(item)
}

/// Creates or updates all of the items or none, and returns how many are new.
pub async fn put_items(store: &Store, actor: &Actor, changes: &[ItemChange]) -> Result<usize> {
    if let Some(twice) = changes.iter().map(|change| change.id.as_str()).duplicates().next() {
        return Err(Code::InvalidField.because(format!("items: the item {twice:?} is there twice")));
    }
    let mut write = store.edit(actor).await?;
    let new = change_items(&mut write, changes).await?;
    write.commit().await?;
    Ok(new)
}

async fn change_items(write: &mut WriteTransaction, changes: &[ItemChange]) -> Result<usize> {
    let (_, new) =
        write.merge_items(&changes.iter().map(|change| (&change.id, Some(&change.details))).collect_vec()).await?;
    write.log_daily(EventKind::ItemEdited).await?;
    let active = write.state().await?.model_version;
    for ItemChange { id, vector, .. } in changes {
        match vector {
            Edit::Keep => {}
            Edit::Clear => write.set_item_vector(id, None).await?,
            Edit::Set(vector) => {
                check_model(vector.model_version, active)?;
                write.set_item_vector(id, Some(vector)).await?;
            }
        }
    }
    Ok(new)
}
