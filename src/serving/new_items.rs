//! Vectors for the items that came after the training: those that callers gave, or else folded in.
//!
//! A folded-in item is the mean of its neighbours, the items beside it in the histories that hold it. No user's
//! vector goes into it. Neighbours are counted, not summed, so every replica gets the same bits however it caught up.

use std::collections::BTreeSet;
use std::sync::Arc;

use itertools::Itertools;
use recuse_core::dataset::ItemKey;
use recuse_core::error::Result;
use recuse_core::numeric::{Matrix, add_scaled};
use recuse_core::ranking::Scorer;
use recuse_models::{ItemIndex, Model};

use super::catalogue::{Catalogue, Changes};

/// On each side of the item.
const NEIGHBOURS: usize = 10;
/// With fewer, an item's similar items would show what one user has seen.
const MIN_USERS: i64 = 3;

/// A clone shares everything.
#[derive(Clone, Default)]
pub struct NewItems {
    tallies: imbl::OrdMap<ItemKey, Tally>,
    rows: imbl::OrdMap<ItemKey, Arc<Row>>,
    /// `None` while there are no rows.
    index: Option<Arc<NewIndex>>,
}

#[derive(Clone, Default)]
struct Tally {
    users: i64,
    neighbours: imbl::OrdMap<ItemKey, i64>,
}

#[derive(PartialEq)]
struct Row {
    vector: Vec<f32>,
    bias: f32,
}

pub struct NewIndex {
    /// In rising order. The index has a row for each.
    pub keys: Vec<ItemKey>,
    pub items: ItemIndex,
}

/// A model with its version, which the vectors that callers gave must match.
pub type Versioned<'a> = (&'a Model, i64);

impl NewItems {
    pub fn of(model: Versioned, catalogue: &Catalogue) -> Result<Self> {
        let mut new = Self::default();
        let mut touched: BTreeSet<ItemKey> =
            catalogue.items().iter().filter(|item| item.vector.is_some()).map(|item| item.key).collect();
        catalogue.users().for_each(|user| new.count(model.0, user.history(), 1, &mut touched));
        new.refresh(model, catalogue, touched).map(|()| new)
    }

    /// Costs what changed between the two catalogues.
    pub fn catch_up(&mut self, model: Versioned, [old, new]: [&Catalogue; 2], changes: &Changes) -> Result<()> {
        let mut touched = changes.items.iter().copied().collect();
        for (catalogue, step) in [(old, -1), (new, 1)] {
            let users = changes.users.iter().filter_map(|&user| catalogue.user(user));
            users.for_each(|user| self.count(model.0, user.history(), step, &mut touched));
        }
        self.refresh(model, new, touched)
    }

    pub fn index(&self) -> Option<&NewIndex> {
        self.index.as_deref()
    }

    /// Adds one history to the tallies, or with a `step` of -1, takes it off.
    fn count(&mut self, model: &Model, history: &[ItemKey], step: i64, touched: &mut BTreeSet<ItemKey>) {
        for place in history.iter().positions(|&item| model.can_fold_in(item)) {
            let around = &history[place.saturating_sub(NEIGHBOURS)..history.len().min(place + NEIGHBOURS + 1)];
            let neighbours = around.iter().filter(|&&item| model.items.knows(item)).collect_vec();
            if neighbours.is_empty() {
                continue;
            }

            let tally = self.tallies.entry(history[place]).or_default();
            tally.users += step;
            neighbours.into_iter().for_each(|&item| *tally.neighbours.entry(item).or_default() += step);
            touched.insert(history[place]);
        }
    }

    fn refresh(
        &mut self,
        (model, version): Versioned,
        catalogue: &Catalogue,
        touched: BTreeSet<ItemKey>,
    ) -> Result<()> {
        let mut changed = false;
        for item in touched {
            let given = catalogue.items()[item.row()].vector.as_ref().filter(|given| given.model_version == version);
            let row = match given {
                Some(given) => Some(Row { vector: given.values.clone(), bias: model.items.bias(item) }),
                None => self.tallies.get(&item).and_then(|tally| tally.mean(&model.items)),
            };
            changed |= self.rows.get(&item).map(Arc::as_ref) != row.as_ref();
            match row {
                Some(row) => self.rows.insert(item, row.into()),
                None => self.rows.remove(&item),
            };
        }
        if changed {
            self.index = (!self.rows.is_empty()).then(|| self.build_index(&model.items).map(Arc::new)).transpose()?;
        }
        Ok(())
    }

    fn build_index(&self, known: &ItemIndex) -> Result<NewIndex> {
        let vectors = Matrix::from_rows(known.item_vectors().dim(), self.rows.values().map(|row| &row.vector));
        let items = known.with_items(vectors, self.rows.values().map(|row| row.bias).collect())?;
        Ok(NewIndex { keys: self.rows.keys().copied().collect(), items })
    }
}

impl Tally {
    fn mean(&self, items: &ItemIndex) -> Option<Row> {
        let total: i64 = (self.users >= MIN_USERS).then(|| self.neighbours.values().sum())?;
        let mut row = Row { vector: vec![0.0; items.item_vectors().dim()], bias: 0.0 };
        for (&item, &count) in self.neighbours.iter().filter(|(_, count)| **count > 0) {
            let share = count as f32 / total as f32;
            add_scaled(&mut row.vector, share, items.item_vectors().row(item.row()));
            row.bias += share * items.bias(item);
        }
        Some(row)
    }
}
