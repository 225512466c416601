//! Vectors for the items that came after the training.
//!
//! An item has the one that a caller gave. Otherwise it is placed by its categories and properties, and by its
//! neighbours once it has some. A vector is worked out afresh when any of that changes, so every replica gets the same bits.

use recuse_core::dataset::ItemKey;
use recuse_core::error::Result;
use recuse_core::numeric::add_scaled;
use recuse_core::ranking::Scorer;
use recuse_models::{ItemContent, Model};
use recuse_store::{Item, ReadTransaction};

use super::catalogue::{Catalogue, Changes};
use super::neighbours::Neighbours;
use super::new_index::{NewIndex, Row};

/// The categories and properties count as much as the histories of this many users.
const USERS_FOR_CONTENT: f32 = 3.0;

/// A clone shares everything.
#[derive(Clone, Default)]
pub struct NewItems {
    neighbours: Neighbours,
    pub index: NewIndex,
    /// It rises whenever a vector changes.
    pub generation: u64,
}

/// A model with its version, which the vectors that callers gave must match.
pub type Versioned<'a> = (&'a Model, i64);

impl NewItems {
    pub async fn of(read: &mut ReadTransaction, model: Versioned<'_>, catalogue: &Catalogue) -> Result<Self> {
        let items = catalogue.items().iter().filter(|item| item.vector.is_some() || model.0.is_new(item.key));
        let items = items.map(|item| item.key).collect();
        let everything = Changes { users: None, items, popularity: read.popularity_since(0).await? };
        let mut new = Self::default();
        new.catch_up(read, model, catalogue, &everything).await.map(|()| new)
    }

    pub async fn catch_up(
        &mut self,
        read: &mut ReadTransaction,
        model: Versioned<'_>,
        catalogue: &Catalogue,
        changes: &Changes,
    ) -> Result<()> {
        let mut touched = self.neighbours.catch_up(read, model.0, changes).await?;
        touched.extend(&changes.items);
        let rows =
            touched.into_iter().map(|item| (item, row_of(&catalogue.items()[item.row()], model, &self.neighbours)));
        self.generation += u64::from(self.index.update(rows, &model.0.items)?);
        Ok(())
    }
}

fn row_of(item: &Item, (model, version): Versioned, neighbours: &Neighbours) -> Option<Row> {
    if let Some(given) = item.vector.as_ref().filter(|given| given.model_version == version) {
        return Some((given.values.clone(), model.items.bias(item.key)));
    }
    let content = ItemContent { categories: &item.categories, properties: &item.properties };
    let placed =
        model.placement.as_ref().filter(|_| model.is_new(item.key)).and_then(|placement| placement.place(content));
    let Some(by_user) = neighbours.of(item.key) else { return placed };

    let users = by_user.len() as f32;
    let share = if placed.is_some() { users / (users + USERS_FOR_CONTENT) } else { 1.0 };
    let mut row = mean_of(by_user.concat(), share, model);
    if let Some((vector, bias)) = placed {
        add_scaled(&mut row.0, 1.0 - share, &vector);
        row.1 += (1.0 - share) * bias;
    }
    Some(row)
}

/// The mean of trained items, times `factor`.
fn mean_of(mut items: Vec<ItemKey>, factor: f32, model: &Model) -> Row {
    let vectors = model.items.item_vectors();
    let mut row = (vec![0.0; vectors.dim()], 0.0);
    items.sort_unstable();
    for same in items.chunk_by(PartialEq::eq) {
        let share = factor * (same.len() as f32 / items.len() as f32);
        add_scaled(&mut row.0, share, vectors.row(same[0].row()));
        row.1 += share * model.items.bias(same[0]);
    }
    row
}
