//! How many users like each item. Every edit keeps it up to date, so nobody has to count.

use std::collections::BTreeMap;

use itertools::Itertools;
use recuse_core::dataset::{ItemKey, UserKey};
use recuse_core::error::Result;
use sqlx::any::AnyRow;

use crate::db::columns::Columns;
use crate::db::transaction::{CHUNK_ROWS, ReadTransaction};
use crate::db::write::WriteTransaction;

/// First users kept for each item: enough to fold a new item in.
const MAX_FIRST_USERS: usize = 16;

pub struct ItemPopularity {
    pub item: ItemKey,
    pub users: u32,
    /// The first few users who liked the item, and still do.
    pub first_users: Vec<UserKey>,
}

fn item_popularity(row: &AnyRow) -> Result<ItemPopularity> {
    let keys = row.field::<&[u8]>("first_users")?.as_chunks().0;
    Ok(ItemPopularity {
        item: ItemKey(row.key("item_key")?),
        users: row.key("users")?,
        first_users: keys.iter().map(|&key| UserKey(u32::from_le_bytes(key))).collect(),
    })
}

/// What one transaction does to the counts.
#[derive(Default)]
pub(crate) struct PopularityChange {
    items: BTreeMap<ItemKey, ItemChange>,
    pub active_users: i64,
}

#[derive(Default)]
struct ItemChange {
    users: i32,
    /// The first `MAX_FIRST_USERS` users who newly like the item.
    gained: Vec<UserKey>,
    lost: Vec<UserKey>,
}

impl PopularityChange {
    pub fn gain(&mut self, item: ItemKey, user: UserKey) {
        let change = self.items.entry(item).or_default();
        change.users += 1;
        change.gained.extend((change.gained.len() < MAX_FIRST_USERS).then_some(user));
    }

    pub fn lose(&mut self, item: ItemKey, user: UserKey) {
        let change = self.items.entry(item).or_default();
        change.users -= 1;
        change.lost.push(user);
    }
}

impl ReadTransaction {
    pub async fn popularity_since(&mut self, since: i64) -> Result<Vec<ItemPopularity>> {
        let mut items = Vec::new();
        let query = sql!(concat!("SELECT * FROM popularity WHERE ", changed_since!("changed_revision")), since);
        self.each(query, |row| item_popularity(row).map(|item| items.push(item))).await?;
        Ok(items)
    }
}

impl WriteTransaction {
    pub(crate) async fn change_popularity(&mut self, change: PopularityChange) -> Result<()> {
        let stamp = self.stamp();
        for part in change.items.iter().collect_vec().chunks(CHUNK_ROWS) {
            let text = "SELECT * FROM popularity WHERE item_key IN ({})";
            let mut stored = BTreeMap::new();
            for row in self.batched(text, 1, part, |query, (item, _)| query.bind(i64::from(item.0))).await? {
                let ItemPopularity { item, users, first_users } = item_popularity(&row)?;
                stored.insert(item, (users, first_users));
            }

            let text = "INSERT INTO popularity VALUES {} ON CONFLICT (item_key) DO UPDATE SET users = excluded.users,
                        first_users = excluded.first_users, changed_revision = excluded.changed_revision";
            self.batched(text, 4, part, |query, (item, change)| {
                let (users, first_users) = stored.get(item).cloned().unwrap_or_default();
                let staying = first_users.iter().filter(|user| !change.lost.contains(user));
                let first_users = staying.chain(&change.gained).take(MAX_FIRST_USERS);
                let packed = first_users.flat_map(|user| user.0.to_le_bytes()).collect_vec();
                let users = users.saturating_add_signed(change.users);
                query.bind(i64::from(item.0)).bind(i64::from(users)).bind(packed).bind(stamp)
            })
            .await?;
        }
        if change.active_users != 0 {
            self.run(sql!("UPDATE counters SET taken = taken + $1 WHERE name = 'active_users'", change.active_users))
                .await?;
        }
        Ok(())
    }
}
