//! Edits of the catalogue.

use std::collections::BTreeMap;
use std::iter::zip;

use itertools::Itertools;
use recuse_core::dataset::{ItemDetails, ItemId, PropertyName, Typings};
use recuse_core::error::{Code, Result};
use recuse_formats::{Notation, Written};
use recuse_store::{Actor, EventKind, Item, ItemVector, Store, WriteTransaction};

use super::typings::{DeclaredTypes, store_typings, with_declared};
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
    /// Its properties are not read yet, since that takes their stored types.
    pub details: ItemDetails,
    /// `None` deletes one.
    pub properties: BTreeMap<PropertyName, Option<Written>>,
    pub vector: Edit<ItemVector>,
}

/// Creates or updates an item, and returns it.
pub async fn put_item(store: &Store, actor: &Actor, change: ItemChange) -> Result<Item> {
    let mut write = store.edit(actor).await?;
    change_items(&mut write, std::slice::from_ref(&change), &DeclaredTypes::new()).await?;
    let item = write.item(&change.id).await?;
    write.commit().await?;
    Ok(item)
}

/// Creates or updates all of the items or none, and returns how many are new.
pub async fn put_items(
    store: &Store,
    actor: &Actor,
    changes: &[ItemChange],
    declared: &DeclaredTypes,
) -> Result<usize> {
    if let Some(twice) = changes.iter().map(|change| change.id.as_str()).duplicates().next() {
        return Err(Code::InvalidField.because(format!("items: the item {twice:?} is there twice")));
    }
    let mut write = store.edit(actor).await?;
    let new = change_items(&mut write, changes, declared).await?;
    write.commit().await?;
    Ok(new)
}

/// Each change's details, with its properties read by `typings`. New properties are added to those.
fn typed_details(changes: &[ItemChange], typings: &mut Typings) -> Result<Vec<ItemDetails>> {
    let mut details = changes.iter().map(|change| change.details.clone()).collect_vec();
    let mut columns = BTreeMap::<&PropertyName, (Vec<usize>, Vec<&Written>)>::new();
    for (place, change) in changes.iter().enumerate() {
        for (name, value) in &change.properties {
            details[place].properties.insert(name.clone(), None);
            value.as_ref().inspect(|&value| columns.entry(name).or_default().extend([(place, value)]));
        }
    }
    for (name, (places, values)) in columns {
        let typed = Notation::default().read(name, typings.get(name).cloned(), &values).map_err(|(at, why)| {
            let id = changes[places[at]].id.as_str();
            Code::InvalidField
                .because(format!("item {id:?}: {why}; `types` in `POST /v1/items` changes a property's type"))
        })?;
        typings.insert(name.clone(), typed.typing);
        zip(places, typed.values)
            .for_each(|(place, value)| _ = details[place].properties.insert(name.clone(), Some(value)));
    }
    Ok(details)
}

async fn change_items(write: &mut WriteTransaction, changes: &[ItemChange], declared: &DeclaredTypes) -> Result<usize> {
    let stored = write.typings().await?;
    let mut typings = with_declared(&stored, declared);
    let details = typed_details(changes, &mut typings)?;
    let (_, new) =
        write.merge_items(&zip(changes, &details).map(|(change, own)| (&change.id, Some(own))).collect_vec()).await?;
    store_typings(write, &stored, &typings).await?;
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
