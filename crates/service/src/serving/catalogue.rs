//! The items and their popularity, in memory. A clone shares everything, so a delta costs what it changes.

use std::sync::Arc;

use fixedbitset::FixedBitSet;
use recuse_core::dataset::{ItemId, ItemKey};
use recuse_core::error::{Code, Error, Result};
use recuse_core::ranking::Popularity;
use recuse_store::{Item, ReadTransaction, State};

use super::facets::Facets;
use super::trend::Trend;

#[derive(Clone, Default)]
pub struct Catalogue {
    /// Indexed by item key, as `counts` is.
    items: imbl::Vector<Arc<Item>>,
    keys: imbl::HashMap<ItemId, ItemKey>,
    counts: Arc<Vec<u32>>,
    /// The items that are not hidden, as a bit set so that a scan need not read `items`.
    shown: Arc<FixedBitSet>,
    facets: Facets,
    trend: Trend,
    /// How many users like any item.
    active: usize,
}

impl Catalogue {
    /// Applies the item and popularity changes stamped after `since`, up to `state`. Returns the items that changed.
    pub async fn catch_up(&mut self, read: &mut ReadTransaction, since: i64, state: State) -> Result<Vec<ItemKey>> {
        let mut items = Vec::new();
        for item in read.items_since(since).await? {
            items.push(item.key);
            self.put(item)?;
        }

        let popularity = read.popularity_since(since).await?;
        for one in &popularity {
            *Arc::make_mut(&mut self.counts).get_mut(one.item.row()).ok_or_else(missing_item)? = one.users;
        }
        self.trend.update(&popularity);
        self.active = state.active_users;
        Ok(items)
    }

    fn put(&mut self, item: Item) -> Result<()> {
        let row = item.key.row();
        self.facets.put(self.items.get(row).map(Arc::as_ref), &item);
        if self.shows(item.key) == item.hidden {
            let shown = Arc::make_mut(&mut self.shown);
            shown.grow(row + 1);
            shown.set(row, !item.hidden);
        }
        if row < self.items.len() {
            self.items[row] = item.into();
        } else if row == self.items.len() {
            self.keys.insert(item.item_id.clone(), item.key);
            self.items.push_back(item.into());
            Arc::make_mut(&mut self.counts).push(0);
        } else {
            return Err(missing_item());
        }
        Ok(())
    }

    pub fn items(&self) -> &imbl::Vector<Arc<Item>> {
        &self.items
    }

    pub fn facets(&self) -> &Facets {
        &self.facets
    }

    pub fn trend(&self) -> &Trend {
        &self.trend
    }

    #[inline]
    pub fn shows(&self, item: ItemKey) -> bool {
        self.shown.contains(item.row())
    }

    pub fn item_key(&self, id: &str) -> Option<ItemKey> {
        self.keys.get(id).copied()
    }

    pub fn popularity(&self) -> Popularity<'_> {
        Popularity { counts: &self.counts, users: self.active }
    }
}

fn missing_item() -> Error {
    Code::Corrupt.because("an item is missing from the database")
}
