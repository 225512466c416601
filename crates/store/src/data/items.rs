//! The catalogue.

use std::collections::HashMap;

use recuse_core::dataset::{ItemDetails, ItemId, ItemKey};
use recuse_core::error::{Code, Result};
use recuse_core::numeric::{pack_floats, unpack_floats};
use sqlx::any::AnyRow;

use crate::db::columns::{Columns, json};
use crate::db::transaction::{CHUNK_ROWS, ReadTransaction};
use crate::db::write::WriteTransaction;

#[derive(Clone, Debug)]
pub struct Item {
    pub key: ItemKey,
    pub item_id: ItemId,
    pub title: Option<String>,
    pub categories: Vec<String>,
    /// A hidden item is in no list.
    pub hidden: bool,
    pub vector: Option<ItemVector>,
}

/// A vector that a caller gave for an item.
#[derive(Clone, Debug)]
pub struct ItemVector {
    /// The model that the vector is for. It means nothing to any other.
    pub model_version: i64,
    pub values: Vec<f32>,
}

fn item(row: &AnyRow) -> Result<Item> {
    let vector = row.field::<Option<i64>>("vector_model")?.zip(row.field::<Option<&[u8]>>("vector")?);
    Ok(Item {
        vector: vector.map(|(model_version, bytes)| ItemVector { model_version, values: unpack_floats(bytes) }),
        key: ItemKey(row.key("item_key")?),
        item_id: row.parsed("item_id")?,
        title: row.field::<Option<String>>("title")?.filter(|title| !title.is_empty()),
        categories: row.maybe_json("categories")?.unwrap_or_default(),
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

    pub async fn item_count(&mut self) -> Result<usize> {
        Ok(self.one(sql!("SELECT COALESCE(MAX(item_key), -1) + 1 AS items FROM items")).await?.key("items")? as usize)
    }
}

impl WriteTransaction {
    pub async fn set_hidden(&mut self, id: &ItemId, hidden: bool) -> Result<()> {
        let text = "UPDATE items SET hidden = $2, changed_revision = $3 WHERE item_id = $1";
        self.run(sql!(text, id.as_str(), i64::from(hidden), self.stamp())).await.map(drop)
    }

    pub async fn set_item_vector(&mut self, id: &ItemId, vector: Option<&ItemVector>) -> Result<()> {
        let values = vector.map(|vector| pack_floats(&vector.values));
        let text = "UPDATE items SET vector = $2, vector_model = $3, changed_revision = $4 WHERE item_id = $1";
        self.run(sql!(text, id.as_str(), values, vector.map(|vector| vector.model_version), self.stamp()))
            .await
            .map(drop)
    }

    /// Upserts items, and returns their keys and how many are new.
    pub(crate) async fn merge_items(
        &mut self,
        items: &[(&ItemId, Option<&ItemDetails>)],
    ) -> Result<(Vec<ItemKey>, usize)> {
        let ids: Vec<&ItemId> = items.iter().map(|&(id, _)| id).collect();
        let known = self.item_keys(&ids).await?;
        let new = ids.len() - known.len();
        let mut unused = self.take("items", new).await? as usize..;
        let keys: Vec<ItemKey> =
            ids.iter().filter_map(|&id| known.get(id).copied().or_else(|| unused.next().map(ItemKey::at))).collect();

        let rows: Vec<_> = (0..keys.len())
            .map(|row| (keys[row], ids[row], items[row].1))
            .filter(|(_, id, details)| !known.contains_key(*id) || details.is_some())
            .map(|(key, id, details)| (key, id, details.cloned().unwrap_or_default()))
            .collect();
        // An item that stays as it is keeps its stamp, so that no replica reads it again.
        let text = "INSERT INTO items (item_key, item_id, changed_revision, title, categories) VALUES {}
                    ON CONFLICT (item_key) DO UPDATE SET changed_revision = excluded.changed_revision,
                    title = COALESCE(excluded.title, items.title), categories = COALESCE(excluded.categories, items.categories)
                    WHERE excluded.title <> COALESCE(items.title, '') OR excluded.categories <> COALESCE(items.categories, '')";
        let stamp = self.stamp();
        self.batched(text, 5, &rows, |query, (key, id, details)| {
            let categories = details.categories.as_ref().map(json);
            query.bind(i64::from(key.0)).bind(id.as_str()).bind(stamp).bind(details.title.clone()).bind(categories)
        })
        .await?;
        Ok((keys, new))
    }
}
