//! Reads users, items, histories and labels.

use std::collections::{BTreeMap, HashMap};

use futures_util::TryStreamExt;
use itertools::Itertools;
use serde::Serialize;
use sqlx::Row;
use utoipa::ToSchema;

use super::Read;
use super::columns::{Columns, corrupt, unpack_history};
use crate::dataset::{Attribute, AttributeName, Census, Histories, ItemId, ItemKey, Label, UserId, UserKey};
use crate::error::{Code, Result};

#[derive(Default)]
pub struct Catalogue {
    pub users: HashMap<UserId, UserKey>,
    /// Ids and titles, indexed by item key.
    pub items: Vec<(ItemId, Option<String>)>,
    pub histories: Histories,
    pub counts: Vec<u32>,
    pub active: usize,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct AttributeRecord {
    pub name: AttributeName,
    #[serde(flatten)]
    pub census: Census,
    #[serde(skip)]
    pub definition: Attribute,
}

impl Read {
    pub async fn catalogue(&mut self) -> Result<Catalogue> {
        let users = sql!("SELECT user_id, user_key FROM users");
        let users = self.all(users, |row| Ok((row.parsed("user_id")?, UserKey(row.key("user_key")?)))).await?;
        let (items, histories) = (self.items().await?, self.histories().await?);
        Ok(Catalogue {
            users: users.into_iter().collect(),
            items,
            counts: histories.item_counts(),
            active: histories.active_users(),
            histories,
        })
    }

    /// Items are never deleted, so their keys have no gaps.
    pub(super) async fn items(&mut self) -> Result<Vec<(ItemId, Option<String>)>> {
        let items = sql!("SELECT item_id, title FROM items ORDER BY item_key");
        self.all(items, |row| Ok((row.parsed("item_id")?, row.try_get("title")?))).await
    }

    pub async fn histories(&mut self) -> Result<Histories> {
        let items = sql!("SELECT COUNT(*) AS count FROM items").fetch_one(&mut *self.0).await?.key("count")?;
        let mut found = sql!("SELECT user_key, history FROM users ORDER BY user_key").fetch(&mut *self.0);
        let mut rows = Vec::new();
        while let Some(row) = found.try_next().await? {
            let history: Vec<ItemKey> = unpack_history(row.try_get("history")?).map(|(item, _)| item).collect();
            if history.iter().any(|item| item.0 >= items) {
                return Err(corrupt("history", "it names an item that does not exist"));
            }
            rows.resize(UserKey(row.key("user_key")?).row(), Vec::new());
            rows.push(history);
        }
        Ok(Histories::new(rows, items as usize))
    }

    pub async fn attributes(&mut self) -> Result<BTreeMap<AttributeName, AttributeRecord>> {
        let records = self.all(sql!("SELECT * FROM attributes"), |row| {
            Ok(AttributeRecord {
                name: row.parsed("name")?,
                census: row.json("census")?,
                definition: row.json("definition")?,
            })
        });
        Ok(records.await?.into_iter().map(|record| (record.name.clone(), record)).collect())
    }

    pub async fn attribute(&mut self, name: &AttributeName) -> Result<AttributeRecord> {
        let mut known = self.attributes().await?;
        known.remove(name).ok_or_else(|| {
            Code::UnknownAttribute.because(match known.keys().join(", ") {
                none if none.is_empty() => format!("there is no attribute `{name}`; import labels with `--users FILE`"),
                valid => format!("there is no attribute `{name}`; the attributes are {valid}"),
            })
        })
    }

    /// The labels of the users who have a history.
    pub async fn labels(&mut self, name: &AttributeName) -> Result<Vec<(UserKey, Label)>> {
        let text = "SELECT user_key, value FROM labels JOIN users USING (user_key)
                    WHERE attribute = $1 AND length(history) > 0 ORDER BY user_key";
        let label =
            |row: &sqlx::any::AnyRow| Ok((UserKey(row.key("user_key")?), Label::from_stored(row.try_get("value")?)));
        self.all(sql!(text, name.as_str()), label).await
    }
}
