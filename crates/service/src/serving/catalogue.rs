//! The items and their popularity, in memory. A clone shares everything, so a delta costs what it changes.

use std::sync::Arc;

use fixedbitset::FixedBitSet;
use recuse_core::dataset::{ItemId, ItemKey};
use recuse_core::error::{Code, Error, Result};
use recuse_core::ranking::Popularity;
use recuse_store::{ChangedUser, Item, ItemPopularity, ReadTransaction, State};

use super::facets::Facets;
use super::trend::Trend;

/// If more users changed, the whole user cache is dropped: listing them would delay answers more than refilling it.
const MAX_CHANGED_USERS: usize = 10_000;

/// What one catch-up touched.
pub struct Changes {
    /// The users who changed; `None` if any user may have.
    pub users: Option<Vec<ChangedUser>>,
    pub items: Vec<ItemKey>,
    pub popularity: Vec<ItemPopularity>,
}

impl Changes {
    pub fn none() -> Self {
        Self { users: Some(Vec::new()), items: Vec::new(), popularity: Vec::new() }
    }
}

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
    /// Applies the item and popularity changes stamped after `since`, up to `state`.
    pub async fn catch_up(&mut self, read: &mut ReadTransaction, since: i64, state: State) -> Result<Changes> {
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

        let users = if since == 0 { None } else { read.users_changed_since(since, MAX_CHANGED_USERS).await? };
        Ok(Changes { users, items, popularity })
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
