//! Reads users, items and histories: all of them, or those that changed after a revision.

use std::collections::{BTreeMap, HashMap};

use recuse_core::dataset::{Histories, ItemId, ItemKey, UserId, UserKey};
use recuse_core::error::{Code, Result};
use sqlx::any::AnyRow;

use crate::columns::{Columns, corrupt, unpack_feedback, unpack_floats};
use crate::transaction::ReadTransaction;

/// Data is taken to have no times if this share of its interactions have the time of the one before.
const UNTIMED_SHARE: f64 = 0.9;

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
    /// It means nothing to any other.
    pub model_version: i64,
    pub values: Vec<f32>,
}

/// One user's interactions.
#[derive(Default)]
pub struct UserItems {
    /// Oldest first.
    pub liked: Vec<ItemKey>,
    pub disliked: Vec<ItemKey>,
    /// How many of the liked ones have the time of the one before.
    ties: usize,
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

fn user_items(row: &AnyRow, items: usize) -> Result<UserItems> {
    let mut found = UserItems::default();
    let mut previous = None;
    for one in unpack_feedback(row)? {
        if one.item.row() >= items {
            return Err(corrupt("history", "it names an item that does not exist"));
        } else if one.liked {
            found.ties += usize::from(previous.replace(one.time) == Some(one.time));
            found.liked.push(one.item);
        } else {
            found.disliked.push(one.item);
        }
    }
    Ok(found)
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
        mut visit: impl FnMut(UserId, UserKey, UserItems),
    ) -> Result<()> {
        let query = sql!("SELECT * FROM users WHERE changed_revision > $1", since).persistent(false);
        self.each(query, |row| {
            visit(row.parsed("user_id")?, UserKey(row.key("user_key")?), user_items(row, items)?);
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
        let mut dislikes = BTreeMap::new();
        let mut ties = 0;
        self.each(sql!("SELECT user_key, history, dislikes FROM users"), |row| {
            let user = UserKey(row.key("user_key")?);
            let mut found = user_items(row, items)?;
            ties += found.ties;
            found.liked.shrink_to_fit();
            rows[user.row()] = found.liked;
            dislikes.extend((!found.disliked.is_empty()).then_some((user, found.disliked)));
            Ok(())
        })
        .await?;

        let histories = Histories::new(rows, items).with_dislikes(dislikes);
        let neighbours = histories.interactions() - histories.active_users();
        Ok(histories.with_untimed(ties as f64 >= UNTIMED_SHARE * neighbours as f64))
    }
}
