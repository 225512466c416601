//! The items' categories and properties, laid out so that a list can test an item without reading it.
//!
//! A clone shares everything, and a change copies only what it touches. What no item has any more is dropped.

use std::sync::Arc;

use itertools::{EitherOrBoth, Itertools};
use recuse_core::dataset::{ItemKey, Property, PropertyName, category_key, category_keys};
use recuse_core::text::composed;
use recuse_store::Item;
use roaring::RoaringBitmap;
use strum::VariantArray;

use super::cells::{CellKind, Column, cell};

/// The items under each key.
type Sets = imbl::HashMap<String, Arc<RoaringBitmap>>;

#[derive(Clone, Default)]
pub struct Facets {
    /// The items in each category or below it.
    categories: Sets,
    /// The items that name each category themselves.
    naming: Sets,
    /// The items whose list has each member, by `member_key`.
    members: Sets,
    columns: imbl::HashMap<(PropertyName, CellKind), Arc<Column>>,
}

fn member_key(name: &PropertyName, member: &str) -> String {
    format!("{}={}", name.as_str(), composed(member))
}

fn move_item(sets: &mut Sets, item: ItemKey, [from, to]: [Vec<String>; 2]) {
    for key in from {
        let items = Arc::make_mut(sets.entry(key.clone()).or_default());
        items.remove(item.0);
        if items.is_empty() {
            sets.remove(&key);
        }
    }
    to.into_iter().for_each(|key| _ = Arc::make_mut(sets.entry(key).or_default()).insert(item.0));
}

impl Facets {
    /// Takes in an item, which was `old` before.
    pub fn put(&mut self, old: Option<&Item>, new: &Item) {
        let categories = [old.map_or(&[][..], |old| &old.categories), &new.categories];
        if categories[0] != categories[1] {
            move_item(&mut self.categories, new.key, categories.map(category_keys));
            move_item(
                &mut self.naming,
                new.key,
                categories.map(|names| names.iter().map(|name| category_key(name)).collect()),
            );
        }

        let before = old.into_iter().flat_map(|old| old.properties.iter());
        for pair in before.merge_join_by(new.properties.iter(), |old, new| old.0.cmp(&new.0)) {
            if !matches!(pair, EitherOrBoth::Both(old, new) if old == new) {
                let (name, _) = pair.into_left();
                let (before, after) = pair.left_and_right();
                self.change(new.key, name, [before, after].map(|property| property.map(|(_, value)| value)));
            }
        }
    }

    /// `values` are the old one and the new.
    fn change(&mut self, item: ItemKey, name: &PropertyName, values: [Option<&Property>; 2]) {
        let keys = |value: Option<&Property>| match value {
            Some(Property::List(members)) => members.iter().map(|member| member_key(name, member)).collect(),
            _ => Vec::new(),
        };
        move_item(&mut self.members, item, values.map(keys));

        let [before, after] = values.map(|value| value.map(cell));
        for (kind, cell) in
            before.map(|(kind, _)| (kind, None)).into_iter().chain(after.map(|(kind, cell)| (kind, Some(cell))))
        {
            let column = Arc::make_mut(self.columns.entry((name.clone(), kind)).or_default());
            column.set(item, cell);
            if column.is_empty() {
                self.columns.remove(&(name.clone(), kind));
            }
        }
    }

    /// By a category's key.
    pub fn category(&self, key: &str) -> Option<Arc<RoaringBitmap>> {
        self.categories.get(key).cloned()
    }

    /// Like `category`, without the items that are only below it.
    pub fn naming(&self, key: &str) -> Option<&RoaringBitmap> {
        self.naming.get(key).map(Arc::as_ref)
    }

    /// The items whose list of this name has this member.
    pub fn members(&self, name: &PropertyName, member: &str) -> Option<Arc<RoaringBitmap>> {
        self.members.get(&member_key(name, member)).cloned()
    }

    /// One for each kind of value that any item has under this name.
    pub fn columns(&self, name: &PropertyName) -> Vec<(CellKind, Arc<Column>)> {
        let column = |&kind: &CellKind| Some((kind, self.columns.get(&(name.clone(), kind))?.clone()));
        CellKind::VARIANTS.iter().filter_map(column).collect()
    }

    pub fn property_names(&self) -> impl Iterator<Item = &str> {
        self.columns.keys().map(|(name, _)| name.as_str()).sorted().dedup()
    }
}
