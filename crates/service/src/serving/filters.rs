//! Which items a caller will take, and which part of the list they want.

use std::cmp::Ordering;
use std::collections::HashSet;
use std::num::NonZeroU32;

use recuse_core::dataset::{AttributeName, ItemKey};
use recuse_core::error::{Code, Result};
use recuse_core::ranking::{ItemFilter, Strength};

use super::catalogue::Catalogue;
use super::conditions::Condition;

/// The maximum depth of a list, over all its pages.
pub const MAX_ITEMS: usize = 10_000;
/// Bounds `exclude`, which every list of a batch walks in full.
pub const MAX_EXCLUDED: usize = 100_000;
pub const MAX_PINNED: usize = 100;

#[derive(Clone, Default)]
pub struct Filters {
    pub k: usize,
    pub offset: usize,
    /// The items of the pages before.
    pub shown: Vec<ItemKey>,
    pub exclude: Vec<ItemKey>,
    /// `None` allows everything, and an empty set nothing.
    pub allow: Option<HashSet<ItemKey>>,
    /// All must hold.
    pub conditions: Vec<Condition>,
    /// These come first, in this order, if they pass the other filters.
    pub pin: Vec<ItemKey>,
    /// Over all the pages of the list.
    pub max_per_category: Option<NonZeroU32>,
    /// The window of the popular list.
    pub days: Option<u32>,
    /// The time of the visit, in microseconds since 1970. With it, a list blends in the trend.
    pub at: Option<i64>,
    pub include_seen: bool,
    pub calibrate: Option<Strength>,
    pub explain: bool,
    /// How deep into a list the caller's key may see.
    pub max_depth: Option<usize>,
    /// The caller's key must learn nothing of a stored history, so its items are not left out.
    pub hides_history: bool,
    /// An attribute to erase with its current module, as if a request covered the user.
    pub preview: Option<AttributeName>,
}

impl Filters {
    /// Checks the limits, which are refused with `code`.
    pub fn validated(mut self, code: Code) -> Result<Self> {
        self.exclude.sort_unstable();
        self.exclude.dedup();
        let depth = self.k + self.offset;
        let room = MAX_ITEMS.saturating_sub(self.shown.len() + self.offset);
        let fault = if depth > MAX_ITEMS {
            format!("k + offset is at most {MAX_ITEMS}, not {depth}")
        } else if self.pin.len() > MAX_PINNED {
            format!("pin: at most {MAX_PINNED} items, not {}", self.pin.len())
        } else if room == 0 {
            format!("the pages of a list hold at most {MAX_ITEMS} items, and `cursor` and `offset` pass them all")
        } else {
            // The last page is short, so that a client can follow the cursors with one `k`.
            return Ok(Self { k: self.k.min(room), ..self });
        };
        Err(code.because(fault))
    }
}

/// The catalogue as one caller sees it.
pub struct CatalogueFilter<'a> {
    pub catalogue: &'a Catalogue,
    pub filters: &'a Filters,
}

impl ItemFilter for CatalogueFilter<'_> {
    fn items(&self) -> usize {
        self.catalogue.items().len()
    }

    fn accepts(&self, key: ItemKey) -> bool {
        let Filters { allow, conditions, .. } = self.filters;
        conditions.iter().all(|condition| condition.holds_for(key))
            && self.catalogue.shows(key)
            && allow.as_ref().is_none_or(|allow| allow.contains(&key))
    }

    fn order(&self, left: ItemKey, right: ItemKey) -> Ordering {
        let items = self.catalogue.items();
        items[left.row()].item_id.cmp(&items[right.row()].item_id)
    }
}
