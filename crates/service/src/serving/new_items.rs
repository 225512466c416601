//! Vectors for the items that came after the training.
//!
//! An item has the one that a caller gave. Otherwise it is placed by its categories and properties, and by its
//! neighbours once a tally has found those. A vector is worked out afresh when any of that changes, so every replica gets the same bits.

use std::collections::BTreeSet;
use std::sync::Arc;

use recuse_core::dataset::ItemKey;
use recuse_core::error::Result;
use recuse_core::numeric::add_scaled;
use recuse_core::ranking::Scorer;
use recuse_models::{ItemContent, Model};
use recuse_store::{Item, ItemPlace, ReadTransaction};

use super::catalogue::Catalogue;
use super::new_index::{NewIndex, Row};

/// The share of the categories and properties in the vector of an item that has neighbours too: as much as three
/// histories beside sixteen.
const CONTENT_SHARE: f32 = 3.0 / 19.0;

/// A clone shares everything.
#[derive(Clone, Default)]
pub struct NewItems {
    /// For each item that a tally has placed, the mean of its neighbours.
    places: imbl::HashMap<ItemKey, Arc<Row>>,
    /// The items that are placed by nothing but their categories and properties.
    by_content_alone: imbl::HashSet<ItemKey>,
    pub index: NewIndex,
    /// It rises whenever a vector changes.
    pub generation: u64,
}

/// A model with its version, which the vectors that callers gave must match.
pub type Versioned<'a> = (&'a Model, i64);

impl NewItems {
    pub async fn of(read: &mut ReadTransaction, model: Versioned<'_>, catalogue: &Catalogue) -> Result<Self> {
        let items = catalogue.items().iter().filter(|item| item.vector.is_some() || model.0.is_new(item.key));
        let mut new = Self::default();
        new.catch_up(read, model, catalogue, (0, items.map(|item| item.key).collect())).await.map(|()| new)
    }

    /// `changed` are the items that were edited after the stamp `since`.
    pub async fn catch_up(
        &mut self,
        read: &mut ReadTransaction,
        model: Versioned<'_>,
        catalogue: &Catalogue,
        (since, changed): (i64, Vec<ItemKey>),
    ) -> Result<()> {
        let mut touched = BTreeSet::from_iter(changed);
        for ItemPlace { item, neighbours } in read.places_since(model.1, since).await? {
            self.places.insert(item, Arc::new(mean_of(&neighbours, model.0)));
            touched.insert(item);
        }
        for &item in &touched {
            let has_more =
                self.places.contains_key(&item) || given_vector(&catalogue.items()[item.row()], model.1).is_some();
            match model.0.is_new(item) && !has_more {
                true => self.by_content_alone.insert(item),
                false => self.by_content_alone.remove(&item),
            };
        }

        let place_of = |item| self.places.get(&item).map(Arc::as_ref);
        let rows =
            touched.into_iter().map(|item| (item, row_of(&catalogue.items()[item.row()], model, place_of(item))));
        self.generation += u64::from(self.index.update(rows, &model.0.items)?);
        Ok(())
    }

    pub fn rests_on_content_alone(&self, item: ItemKey) -> bool {
        self.by_content_alone.contains(&item)
    }
}

fn given_vector(item: &Item, model_version: i64) -> Option<&[f32]> {
    item.vector.as_ref().filter(|given| given.model_version == model_version).map(|given| &given.values[..])
}

fn row_of(item: &Item, (model, version): Versioned, by_neighbours: Option<&Row>) -> Option<Row> {
    if let Some(given) = given_vector(item, version) {
        return Some((given.to_vec(), model.items.bias(item.key)));
    }
    let content = ItemContent { categories: &item.categories, properties: &item.properties };
    let by_content =
        model.placement.as_ref().filter(|_| model.is_new(item.key)).and_then(|placement| placement.place(content));
    match (by_content, by_neighbours) {
        (Some((mut vector, bias)), Some((other, other_bias))) => {
            vector.iter_mut().for_each(|value| *value *= CONTENT_SHARE);
            add_scaled(&mut vector, 1.0 - CONTENT_SHARE, other);
            Some((vector, CONTENT_SHARE * bias + (1.0 - CONTENT_SHARE) * other_bias))
        }
        (by_content, by_neighbours) => by_content.or(by_neighbours.cloned()),
    }
}

/// The mean of trained items, which are in key order.
fn mean_of(items: &[ItemKey], model: &Model) -> Row {
    let vectors = model.items.item_vectors();
    let mut row = (vec![0.0; vectors.dim()], 0.0);
    for same in items.chunk_by(PartialEq::eq) {
        let share = same.len() as f32 / items.len() as f32;
        add_scaled(&mut row.0, share, vectors.row(same[0].row()));
        row.1 += share * model.items.bias(same[0]);
    }
    row
}
