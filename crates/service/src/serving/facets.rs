//! The items' categories and properties, laid out so that a list can test an item without reading it.
//!
//! A clone shares everything, and a change copies only the block that it touches.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use itertools::Itertools;
use recuse_core::dataset::{ItemKey, Property, PropertyName, category_key, category_keys};
use recuse_core::text::composed;
use recuse_store::Item;
use roaring::RoaringBitmap;

const BLOCK: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display, strum::VariantArray)]
pub enum ValueType {
    #[strum(serialize = "true or false")]
    Flag,
    #[strum(serialize = "a number")]
    Number,
    #[strum(serialize = "text")]
    Text,
}

/// The values of one type that one property has, by item key. NaN is none.
#[derive(Clone, Default)]
pub struct Column {
    blocks: Vec<Option<Arc<[f64; BLOCK]>>>,
    filled: usize,
}

/// By a category's key.
type Members = imbl::HashMap<String, Arc<RoaringBitmap>>;

/// A category that is left empty is dropped, so that renaming does not fill the memory.
fn move_item(members: &mut Members, item: ItemKey, from: Vec<String>, to: Vec<String>) {
    for key in from {
        let items = Arc::make_mut(members.entry(key.clone()).or_default());
        items.remove(item.0);
        if items.is_empty() {
            members.remove(&key);
        }
    }
    to.into_iter().for_each(|key| _ = Arc::make_mut(members.entry(key).or_default()).insert(item.0));
}

#[derive(Clone, Default)]
pub struct Facets {
    /// The items in each category or below it.
    categories: Members,
    /// The items that name each category themselves.
    naming: Members,
    columns: imbl::HashMap<(PropertyName, ValueType), Arc<Column>>,
}

/// A value as a column holds it. Text is 53 bits of its hash.
pub fn cell(value: &Property) -> (ValueType, f64) {
    match value {
        Property::Flag(flag) => (ValueType::Flag, f64::from(*flag)),
        Property::Number(number) => (ValueType::Number, number.as_f64().unwrap_or_default()),
        Property::Text(text) => {
            let mut hasher = DefaultHasher::new();
            composed(text).hash(&mut hasher);
            (ValueType::Text, (hasher.finish() >> (u64::BITS - f64::MANTISSA_DIGITS)) as f64)
        }
    }
}

impl Column {
    #[inline]
    pub fn get(&self, item: ItemKey) -> f64 {
        self.blocks.get(item.row() / BLOCK).and_then(Option::as_ref).map_or(f64::NAN, |block| block[item.row() % BLOCK])
    }

    fn set(&mut self, item: ItemKey, value: f64) {
        self.filled += usize::from(!value.is_nan());
        self.filled -= usize::from(!self.get(item).is_nan());
        self.blocks.resize(self.blocks.len().max(item.row() / BLOCK + 1), None);
        let block = self.blocks[item.row() / BLOCK].get_or_insert_with(|| Arc::new([f64::NAN; BLOCK]));
        Arc::make_mut(block)[item.row() % BLOCK] = value;
    }
}

impl Facets {
    /// Takes in an item, which was `old` before.
    pub fn put(&mut self, old: Option<&Item>, new: &Item) {
        if old.is_none_or(|old| old.categories != new.categories) {
            let before = old.map_or(&[][..], |old| &old.categories);
            let named = |names: &[String]| names.iter().map(|name| category_key(name)).collect();
            move_item(&mut self.categories, new.key, category_keys(before), category_keys(&new.categories));
            move_item(&mut self.naming, new.key, named(before), named(&new.categories));
        }
        let before = || old.into_iter().flat_map(|old| old.properties.iter());
        for (name, value) in before().filter(|&one| !new.properties.iter().contains(one)) {
            self.column_mut(name, cell(value).0).set(new.key, f64::NAN);
        }
        for (name, value) in new.properties.iter().filter(|&one| !before().contains(one)) {
            let (kind, value) = cell(value);
            self.column_mut(name, kind).set(new.key, value);
        }
    }

    fn column_mut(&mut self, name: &PropertyName, kind: ValueType) -> &mut Column {
        Arc::make_mut(self.columns.entry((name.clone(), kind)).or_default())
    }

    /// By a category's key.
    pub fn category(&self, key: &str) -> Option<Arc<RoaringBitmap>> {
        self.categories.get(key).cloned()
    }

    /// Like `category`, without the items that are only below it.
    pub fn naming(&self, key: &str) -> Option<&RoaringBitmap> {
        self.naming.get(key).map(Arc::as_ref)
    }

    /// `None` unless some item has a value of that type.
    pub fn column(&self, name: &PropertyName, kind: ValueType) -> Option<Arc<Column>> {
        self.columns.get(&(name.clone(), kind)).filter(|column| column.filled > 0).cloned()
    }

    pub fn property_names(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().filter(|(_, column)| column.filled > 0).map(|((name, _), _)| name.as_str()).sorted().dedup()
    }
}
