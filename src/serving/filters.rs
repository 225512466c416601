//! Which items a caller will take, and which part of the list they want.

use std::cmp::Ordering;
use std::collections::HashSet;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde::{Deserialize, Serialize};

use super::catalogue::Catalogue;
use crate::dataset::ItemKey;
use crate::ranking::{Shelf, Strength};

/// No list goes deeper, however it is paged.
pub const MOST_ITEMS: usize = 10_000;

#[derive(Clone, Default)]
pub struct Filters {
    pub k: usize,
    pub offset: usize,
    pub cursor: Shown,
    pub exclude: Vec<ItemKey>,
    /// `None` allows everything, and an empty set nothing.
    pub allow: Option<HashSet<ItemKey>>,
    /// An item needs one of them. They are in lower case.
    pub categories: Option<HashSet<String>>,
    pub include_seen: bool,
    pub calibrate: Option<Strength>,
}

/// The items of the pages before. A cursor holds them all, because a position or a score would let
/// pages overlap whenever the history, the model or a module changed between two calls.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Shown(pub Vec<ItemKey>);

impl From<Shown> for String {
    fn from(Shown(items): Shown) -> Self {
        URL_SAFE_NO_PAD.encode(items.iter().map(|item| item.0.to_le_bytes()).collect::<Vec<_>>().as_flattened())
    }
}

impl TryFrom<String> for Shown {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        match URL_SAFE_NO_PAD.decode(text).as_ref().map(|bytes| bytes.as_chunks()) {
            Ok((keys, [])) if keys.len() < MOST_ITEMS => {
                Ok(Self(keys.iter().map(|&key| ItemKey(u32::from_le_bytes(key))).collect()))
            }
            _ => Err("expected the `next_cursor` of the page before"),
        }
    }
}

/// The catalogue as one caller sees it.
pub struct Offer<'a> {
    pub catalogue: &'a Catalogue,
    pub filters: &'a Filters,
}

impl Shelf for Offer<'_> {
    fn items(&self) -> usize {
        self.catalogue.items().len()
    }

    fn offers(&self, key: ItemKey) -> bool {
        let Filters { allow, categories, .. } = self.filters;
        let wanted =
            |own: &[String], wanted: &HashSet<String>| own.iter().any(|own| wanted.contains(&own.to_lowercase()));
        self.catalogue.shows(key)
            && allow.as_ref().is_none_or(|allow| allow.contains(&key))
            && categories.as_ref().is_none_or(|names| wanted(&self.catalogue.items()[key.row()].categories, names))
    }

    fn order(&self, left: ItemKey, right: ItemKey) -> Ordering {
        let items = self.catalogue.items();
        items[left.row()].item_id.cmp(&items[right.row()].item_id)
    }
}
