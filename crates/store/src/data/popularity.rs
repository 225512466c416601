//! How many users like each item. Every edit keeps it up to date, so nobody has to count.

use std::collections::BTreeMap;

use itertools::Itertools;
use recuse_core::dataset::{Feedback, ItemKey, UserKey};
use recuse_core::error::Result;
use recuse_core::ranking::{DailyUsers, Day, day_of};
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
    pub days: DailyUsers,
}

fn item_popularity(row: &AnyRow) -> Result<ItemPopularity> {
    let keys = row.field::<&[u8]>("first_users")?.as_chunks().0;
    let day = |&[a, b, c, d, users @ ..]: &[u8; 8]| (Day::from_le_bytes([a, b, c, d]), u32::from_le_bytes(users));
    Ok(ItemPopularity {
        days: DailyUsers(row.field::<&[u8]>("days")?.as_chunks().0.iter().map(day).collect()),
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
    days: BTreeMap<Day, i32>,
}

impl PopularityChange {
    /// Counts that a user's entry for one item was `before`, and is `after`.
    pub fn replace(&mut self, user: UserKey, before: Option<Feedback>, after: Option<Feedback>) {
        let [before, after] = [before, after].map(|entry| entry.filter(|one| one.liked));
        let Some(one) =
            before.or(after).filter(|_| before.map(|one| day_of(one.time)) != after.map(|one| day_of(one.time)))
        else {
            return;
        };
        let change = self.items.entry(one.item).or_default();
        before.inspect(|one| *change.days.entry(day_of(one.time)).or_default() -= 1);
        after.inspect(|one| *change.days.entry(day_of(one.time)).or_default() += 1);
        if before.is_none() {
            change.users += 1;
            change.gained.extend((change.gained.len() < MAX_FIRST_USERS).then_some(user));
        } else if after.is_none() {
            change.users -= 1;
            change.lost.push(user);
        }
    }

    pub fn lose(&mut self, user: UserKey, feedback: &[Feedback]) {
        feedback.iter().for_each(|&one| self.replace(user, Some(one), None));
    }

    /// Keeps only the changes of the days, for an upgrade that has the rest.
    pub fn days_only(mut self) -> Self {
        self.items.values_mut().for_each(|change| {
            *change = ItemChange { days: std::mem::take(&mut change.days), ..ItemChange::default() }
        });
        Self { active_users: 0, ..self }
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
                let ItemPopularity { item, users, first_users, days } = item_popularity(&row)?;
                stored.insert(item, (users, first_users, days));
            }

            let text = "INSERT INTO popularity VALUES {} ON CONFLICT (item_key) DO UPDATE SET users = excluded.users,
                        first_users = excluded.first_users, changed_revision = excluded.changed_revision, days = excluded.days";
            self.batched(text, 5, part, |query, (item, change)| {
                let (users, first_users, mut days) = stored.get(item).cloned().unwrap_or_default();
                change.days.iter().for_each(|(&day, &users)| days.add(day, users));
                let days = days
                    .0
                    .iter()
                    .flat_map(|(day, users)| [day.to_le_bytes(), users.to_le_bytes()])
                    .flatten()
                    .collect_vec();
                let staying = first_users.iter().filter(|user| !change.lost.contains(user));
                let first_users = staying.chain(&change.gained).take(MAX_FIRST_USERS);
                let packed = first_users.flat_map(|user| user.0.to_le_bytes()).collect_vec();
                let users = users.saturating_add_signed(change.users);
                query.bind(i64::from(item.0)).bind(i64::from(users)).bind(packed).bind(stamp).bind(days)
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
