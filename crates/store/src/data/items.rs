//! The catalogue.

use std::collections::HashMap;
use std::iter::zip;

use itertools::Itertools;
use recuse_core::dataset::{ItemDetails, ItemId, ItemKey, Properties, PropertyName, Typing, Typings};
use recuse_core::error::{Code, Result};
use recuse_core::numeric::{pack_floats, unpack_floats};
use sqlx::any::AnyRow;

use crate::db::columns::{Columns, json};
use crate::db::paging::{Page, Window};
use crate::db::transaction::{CHUNK_ROWS, ReadTransaction};
use crate::db::write::WriteTransaction;

#[derive(Clone, Debug, PartialEq)]
pub struct Item {
    pub key: ItemKey,
    pub item_id: ItemId,
    pub title: Option<String>,
    pub categories: Vec<String>,
    pub properties: Properties,
    /// A hidden item is in no list.
    pub hidden: bool,
    pub vector: Option<ItemVector>,
}

impl Item {
    /// Whether anything is known of it but the id, which an event alone would give.
    pub fn is_described(&self) -> bool {
        self.title.is_some() || !self.categories.is_empty() || self.properties.iter().next().is_some()
    }
}

/// A vector that a caller gave for an item.
#[derive(Clone, Debug, PartialEq)]
pub struct ItemVector {
    /// The model that the vector is for. It means nothing to any other.
    pub model_version: i64,
    pub values: Vec<f32>,
}

impl Item {
    fn blank(key: ItemKey, item_id: ItemId) -> Self {
        Self {
            key,
            item_id,
            title: None,
            categories: Vec::new(),
            properties: Properties::default(),
            hidden: false,
            vector: None,
        }
    }

    fn apply(&mut self, details: &ItemDetails) {
        details.title.as_ref().inspect(|title| self.title = (!title.is_empty()).then(|| title.to_string()));
        details.categories.as_ref().inspect(|categories| self.categories.clone_from(categories));
        self.hidden = details.hidden.unwrap_or(self.hidden);
        let kept = if details.clears_properties { &Properties::default() } else { &self.properties };
        self.properties = kept.changed_by(&details.properties);
    }
}

fn item(row: &AnyRow) -> Result<Item> {
    let vector = row.field::<Option<i64>>("vector_model")?.zip(row.field::<Option<&[u8]>>("vector")?);
    Ok(Item {
        vector: vector.map(|(model_version, bytes)| ItemVector { model_version, values: unpack_floats(bytes) }),
        key: ItemKey(row.key("item_key")?),
        item_id: row.parsed("item_id")?,
        title: row.field::<Option<String>>("title")?.filter(|title| !title.is_empty()),
        categories: row.maybe_json("categories")?.unwrap_or_default(),
        properties: row.maybe_json("properties")?.unwrap_or_default(),
        hidden: row.field::<i64>("hidden")? != 0,
    })
}

impl ReadTransaction {
    pub async fn item(&mut self, id: &ItemId) -> Result<Item> {
        let found = self.first(sql!("SELECT * FROM items WHERE item_id = $1", id.as_str()), item).await?;
        found.ok_or_else(|| Code::NotFound.because("there is no such item"))
    }

    /// The items changed after `since`, in key order. Items are never deleted, so from 0 the keys have no gaps.
    pub async fn items_since(&mut self, since: i64) -> Result<Vec<Item>> {
        let mut items = Vec::new();
        let query = sql!(concat!("SELECT * FROM items WHERE ", changed_since!("changed_revision")), since);
        self.each(query, |row| item(row).map(|item| items.push(item))).await?;
        items.sort_unstable_by_key(|item| item.key);
        Ok(items)
    }

    pub async fn items(&mut self, window: Window) -> Result<Page<Item>> {
        let window = Window { cursor: window.cursor.or((!window.newest_first).then_some(-1)), ..window };
        self.page(sql!(window.over("SELECT * FROM items WHERE 1 = 1", "item_key")), window, item).await
    }

    /// The keys of the stored items among `ids`.
    pub async fn item_keys(&mut self, ids: &[&ItemId]) -> Result<HashMap<ItemId, ItemKey>> {
        let text = "SELECT item_id, item_key FROM items WHERE item_id IN ({})";
        let mut keys = HashMap::new();
        for part in ids.chunks(CHUNK_ROWS) {
            for row in self.batched(text, 1, part, |query, id| query.bind(id.as_str())).await? {
                keys.insert(row.parsed("item_id")?, ItemKey(row.key("item_key")?));
            }
        }
        Ok(keys)
    }

    pub async fn typings(&mut self) -> Result<Typings> {
        let typing = |row: &AnyRow| Ok((row.parsed("name")?, row.maybe_json("typing")?));
        Ok(self.all(sql!("SELECT * FROM properties"), typing).await?.into_iter().collect())
    }

    pub async fn item_count(&mut self) -> Result<usize> {
        Ok(self.one(sql!("SELECT COALESCE(MAX(item_key), -1) + 1 AS items FROM items")).await?.key("items")? as usize)
    }
}

impl WriteTransaction {
    pub async fn set_item_vector(&mut self, id: &ItemId, vector: Option<&ItemVector>) -> Result<()> {
        let values = vector.map(|vector| pack_floats(&vector.values));
        let text = "UPDATE items SET vector = $2, vector_model = $3, changed_revision = $4 WHERE item_id = $1";
        self.run(sql!(text, id.as_str(), values, vector.map(|vector| vector.model_version), self.stamp()))
            .await
            .map(drop)
    }

    /// Upserts items, and returns their keys and how many are new. An item without details keeps its stored ones.
    pub async fn merge_items(&mut self, items: &[(&ItemId, Option<&ItemDetails>)]) -> Result<(Vec<ItemKey>, usize)> {
        let ids: Vec<&ItemId> = items.iter().map(|&(id, _)| id).collect();
        let known = self.item_keys(&ids).await?;
        let new = ids.len() - known.len();
        let mut unused = self.take("items", new).await? as usize..;
        let keys: Vec<ItemKey> =
            ids.iter().filter_map(|&id| known.get(id).copied().or_else(|| unused.next().map(ItemKey::at))).collect();

        let changes =
            zip(&keys, items).filter(|(_, (id, details))| !known.contains_key(*id) || details.is_some()).collect_vec();
        let mut gains = HashMap::new();

        for part in changes.chunks(CHUNK_ROWS) {
            let stored_keys = part
                .iter()
                .filter(|(_, (id, _))| known.contains_key(*id))
                .map(|(key, _)| i64::from(key.0))
                .collect_vec();
            let stored = self
                .batched("SELECT * FROM items WHERE item_key IN ({})", 1, &stored_keys, |query, key| query.bind(key))
                .await?;
            let stored: HashMap<ItemKey, Item> =
                stored.iter().map(|row| item(row).map(|item| (item.key, item))).try_collect()?;
            let changed = part.iter().filter_map(|&(&key, &(id, details))| {
                let old = stored.get(&key);
                let mut new = old.cloned().unwrap_or_else(|| Item::blank(key, id.clone()));
                details.inspect(|details| new.apply(details));
                // An item that stays as it is keeps its stamp, so that no replica reads it again.
                (old != Some(&new)).then_some(new)
            });
            let changed = changed.collect_vec();
            let before = changed.iter().filter_map(|new| stored.get(&new.key)).map(|old| (old, -1));
            for (item, gain) in before.chain(changed.iter().map(|new| (new, 1))) {
                item.properties.iter().for_each(|(name, _)| *gains.entry(name.clone()).or_default() += gain);
            }
            self.put_items(&changed).await?;
        }
        self.count_properties(gains).await?;
        self.changed_data = true;
        Ok((keys, new))
    }

    /// It does nothing for a property that no item has.
    pub async fn put_typing(&mut self, name: &PropertyName, typing: &Typing) -> Result<()> {
        self.run(sql!("UPDATE properties SET typing = $2 WHERE name = $1", name.as_str(), json(typing))).await.map(drop)
    }

    async fn put_items(&mut self, items: &[Item]) -> Result<()> {
        let text =
            "INSERT INTO items (item_key, item_id, changed_revision, title, categories, hidden, properties) VALUES {}
            ON CONFLICT (item_key) DO UPDATE SET changed_revision = excluded.changed_revision, title = excluded.title,
                categories = excluded.categories, hidden = excluded.hidden, properties = excluded.properties";
        let stamp = self.stamp();
        self.batched(text, 7, items, |query, item| {
            let categories = (!item.categories.is_empty()).then(|| json(&item.categories));
            let properties = (!item.properties.is_empty()).then(|| json(&item.properties));
            let query = query.bind(i64::from(item.key.0)).bind(item.item_id.as_str()).bind(stamp);
            query.bind(item.title.as_deref()).bind(categories).bind(i64::from(item.hidden)).bind(properties)
        })
        .await
        .map(drop)
    }

    /// `gains` is how many more items have each property. Refuses more properties than a catalogue may have.
    async fn count_properties(&mut self, gains: HashMap<PropertyName, i64>) -> Result<()> {
        let gains = gains.into_iter().filter(|&(_, gain)| gain != 0).collect_vec();
        if gains.is_empty() {
            return Ok(());
        }
        let text = "INSERT INTO properties (name, items) VALUES {} ON CONFLICT (name) DO UPDATE SET items = properties.items + excluded.items";
        self.batched(text, 2, &gains, |query, (name, gain)| query.bind(name.as_str()).bind(*gain)).await?;
        self.run(sql!("DELETE FROM properties WHERE items = 0")).await?;
        match self.one(sql!("SELECT COUNT(*) FROM properties")).await?.field::<i64>(0)? as usize {
            ..=PropertyName::MAX_COUNT => Ok(()),
            _ => Err(Code::InvalidField
                .because(format!("a catalogue has at most {} different properties", PropertyName::MAX_COUNT))),
        }
    }
}
