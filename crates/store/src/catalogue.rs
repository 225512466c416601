//! Reads users, items and histories: all of them, or those that changed after a revision.

use std::collections::HashMap;

use recuse_core::dataset::{Histories, ItemId, ItemKey, UserId, UserKey};
use recuse_core::error::{Code, Result};
use sqlx::any::AnyRow;

use crate::columns::{Columns, corrupt, unpack_history};
use crate::transaction::ReadTransaction;

#[derive(Clone, Debug)]
pub struct Item {
    pub key: ItemKey,
    pub item_id: ItemId,
    pub title: Option<String>,
    pub categories: Vec<String>,
    /// A hidden item is in no list.
    pub hidden: bool,
}

fn item(row: &AnyRow) -> Result<Item> {
    Ok(Item {
        key: ItemKey(row.key("item_key")?),
        item_id: row.parsed("item_id")?,
        title: row.field::<Option<String>>("title")?.filter(|title| !title.is_empty()),
        categories: row.maybe_json("categories")?.unwrap_or_default(),
        hidden: row.field::<i64>("hidden")? != 0,
    })
}

fn history(row: &AnyRow, items: usize) -> Result<Vec<ItemKey>> {
    let history: Vec<ItemKey> = unpack_history(row.field("history")?).map(|(item, _)| item).collect();
    match history.iter().all(|item| item.row() < items) {
        true => Ok(history),
        false => Err(corrupt("history", "it names an item that does not exist")),
    }
}

// The `_since` queries are planned afresh each time: a cached plan cannot know that `since` is nearly always recent.
impl ReadTransaction {
    pub async fn item(&mut self, id: &ItemId) -> Result<Item> {
        let found = self.first(sql!("SELECT * FROM items WHERE item_id = $1", id.as_str()), item).await?;
        found.ok_or_else(|| Code::NotFound.because("there is no such item"))
    }

    /// In the order of their keys. Items are never deleted, so from revision 0 the keys have no gaps.
    pub async fn items_since(&mut self, since: i64) -> Result<Vec<Item>> {
        let mut items = Vec::new();
        let query = sql!("SELECT * FROM items WHERE changed_revision > $1", since).persistent(false);
        self.each(query, |row| item(row).map(|item| items.push(item))).await?;
        items.sort_unstable_by_key(|item| item.key);
        Ok(items)
    }

    /// `items` is how many items there are.
    pub async fn users_since(
        &mut self,
        since: i64,
        items: usize,
        mut visit: impl FnMut(UserId, UserKey, Vec<ItemKey>),
    ) -> Result<()> {
        let query = sql!("SELECT * FROM users WHERE changed_revision > $1", since).persistent(false);
        self.each(query, |row| {
            visit(row.parsed("user_id")?, UserKey(row.key("user_key")?), history(row, items)?);
            Ok(())
        })
        .await
    }

    pub async fn first_user(&mut self) -> Result<Option<UserId>> {
        self.first(sql!("SELECT user_id FROM users ORDER BY user_key LIMIT 1"), |row| row.parsed("user_id")).await
    }

    /// Each user's key, and the revision in which their history last changed.
    pub async fn user_keys(&mut self) -> Result<HashMap<UserId, (UserKey, i64)>> {
        let mut users = HashMap::new();
        self.each(sql!("SELECT user_id, user_key, changed_revision FROM users"), |row| {
            users.insert(row.parsed("user_id")?, (UserKey(row.key("user_key")?), row.field("changed_revision")?));
            Ok(())
        })
        .await?;
        Ok(users)
    }

    pub async fn histories(&mut self) -> Result<Histories> {
        let counts = "SELECT (SELECT COUNT(*) FROM items) AS items, (SELECT COALESCE(MAX(user_key), -1) + 1 FROM users) AS users";
        let counts = self.one(sql!(counts)).await?;
        let items = counts.key("items")? as usize;
        let mut rows = vec![Vec::new(); counts.key("users")? as usize];
        self.each(sql!("SELECT user_key, history FROM users"), |row| {
            rows[row.key("user_key")? as usize] = history(row, items)?;
            Ok(())
        })
        .await?;
        Ok(Histories::new(rows, items))
    }
}
