//! How many people like each item, and on which day each of them last did.

use std::collections::BTreeMap;

use itertools::{EitherOrBoth, Itertools};
use recuse_core::dataset::{EventRules, ItemKey, Standing, UserKey};
use recuse_core::error::Result;
use recuse_core::ranking::{DailyUsers, Day, day_of};
use sqlx::any::AnyRow;

use super::logs::PersonLog;
use crate::db::columns::{Columns, json, pack_keys, unpack_keys};
use crate::db::transaction::{CHUNK_ROWS, ReadTransaction};
use crate::db::write::WriteTransaction;

/// First people kept for each item. A new item is placed from 16, and some cannot be used for that.
const MAX_FIRST_USERS: usize = 48;

pub struct ItemPopularity {
    pub item: ItemKey,
    pub users: u32,
    pub days: DailyUsers,
}

fn item_popularity(row: &AnyRow) -> Result<ItemPopularity> {
    let day = |&[a, b, c, d, users @ ..]: &[u8; 8]| (Day::from_le_bytes([a, b, c, d]), u32::from_le_bytes(users));
    Ok(ItemPopularity {
        days: DailyUsers(row.field::<&[u8]>("days")?.as_chunks().0.iter().map(day).collect()),
        item: ItemKey(row.key("item_key")?),
        users: row.key("users")?,
    })
}

pub(crate) fn first_users(row: &AnyRow) -> Result<Vec<UserKey>> {
    Ok(unpack_keys(row.field("first_users")?).map(UserKey).collect())
}

/// What one person adds to the counts.
pub(crate) struct Likes {
    pub key: UserKey,
    /// Their positives by item key, each with the day on which they last liked it.
    items: Vec<(ItemKey, Day)>,
}

impl Likes {
    pub fn of((key, events): &PersonLog, rules: &EventRules) -> Self {
        let positives = Standing::of_each_item(events, rules).into_iter().filter(|one| one.is_positive());
        Self { key: *key, items: positives.map(|one| (one.item, day_of(one.last_liked))).collect() }
    }
}

/// What one transaction does to the counts.
#[derive(Default)]
pub(crate) struct PopularityChange {
    items: BTreeMap<ItemKey, ItemChange>,
    active_users: i64,
}

#[derive(Default)]
struct ItemChange {
    users: i32,
    /// The first `MAX_FIRST_USERS` people who newly like the item.
    gained: Vec<UserKey>,
    lost: Vec<UserKey>,
    days: BTreeMap<Day, i32>,
}

impl PopularityChange {
    /// Counts that a person's likes were `before`, and are `after`.
    pub fn replace(&mut self, before: Option<&Likes>, after: Option<&Likes>) {
        let [old_key, new_key] = [before, after].map(|likes| likes.map(|likes| likes.key));
        let [before, after] = [before, after].map(|likes| likes.map_or(&[][..], |likes| &likes.items));
        self.active_users += i64::from(!after.is_empty()) - i64::from(!before.is_empty());

        for pair in before.iter().merge_join_by(after, |old, new| old.0.cmp(&new.0)) {
            if matches!(pair, EitherOrBoth::Both(old, new) if old == new && old_key == new_key) {
                continue;
            }
            if let Some((&&(item, day), key)) = pair.as_ref().left().zip(old_key) {
                let change = self.items.entry(item).or_default();
                change.count(day, -1);
                change.gained.retain(|&other| other != key);
                change.lost.push(key);
            }
            if let Some((&(item, day), key)) = pair.right().zip(new_key) {
                let change = self.items.entry(item).or_default();
                change.count(day, 1);
                change.gained.extend((change.gained.len() < MAX_FIRST_USERS).then_some(key));
            }
        }
    }
}

impl ItemChange {
    fn count(&mut self, day: Day, users: i32) {
        self.users += users;
        *self.days.entry(day).or_default() += users;
    }
}

impl ReadTransaction {
    pub async fn popularity_since(&mut self, since: i64) -> Result<Vec<ItemPopularity>> {
        let mut items = Vec::new();
        let text = concat!("SELECT item_key, users, days FROM popularity WHERE ", changed_since!("changed_revision"));
        self.each(sql!(text, since), |row| item_popularity(row).map(|item| items.push(item))).await?;
        Ok(items)
    }

    /// The rules by which the popularity is counted. They follow the settings at the next tally.
    pub(crate) async fn tallied_rules(&mut self) -> Result<EventRules> {
        self.one(sql!("SELECT rules FROM tallied_rules")).await?.json("rules")
    }
}

impl WriteTransaction {
    /// Counts everyone afresh, by these rules.
    pub(crate) async fn recount(&mut self, rules: &EventRules) -> Result<()> {
        let mut change = PopularityChange::default();
        self.each_person(|_, person| {
            change.replace(None, Some(&Likes::of(&person, rules)));
            Ok(())
        })
        .await?;

        let text = "UPDATE popularity SET users = 0, first_users = $1, days = $1, changed_revision = $2";
        self.run(sql!(text, Vec::<u8>::new(), self.stamp())).await?;
        self.run(sql!("INSERT INTO counters VALUES ('active_users', 0) ON CONFLICT (name) DO UPDATE SET taken = 0"))
            .await?;
        self.run(sql!("UPDATE tallied_rules SET rules = $1", json(rules))).await?;
        self.change_popularity(change).await
    }

    pub(crate) async fn change_popularity(&mut self, change: PopularityChange) -> Result<()> {
        let stamp = self.stamp();
        for part in change.items.iter().collect_vec().chunks(CHUNK_ROWS) {
            let text = "SELECT * FROM popularity WHERE item_key IN ({})";
            let mut stored = BTreeMap::new();
            for row in self.batched(text, 1, part, |query, (item, _)| query.bind(i64::from(item.0))).await? {
                let ItemPopularity { item, users, days } = item_popularity(&row)?;
                stored.insert(item, (users, first_users(&row)?, days));
            }

            let text = "INSERT INTO popularity VALUES {} ON CONFLICT (item_key) DO UPDATE SET users = excluded.users,
                        first_users = excluded.first_users, changed_revision = excluded.changed_revision, days = excluded.days";
            self.batched(text, 5, part, |query, (item, change)| {
                let (users, first_users, mut days) = stored.get(item).cloned().unwrap_or_default();
                change.days.iter().for_each(|(&day, &users)| days.add(day, users));
                let days = days.0.iter().flat_map(|&(day, users)| [day.cast_unsigned(), users]);
                let staying = first_users.iter().filter(|user| !change.lost.contains(user));
                let first_users = staying.chain(&change.gained).take(MAX_FIRST_USERS).map(|user| user.0);
                let query = query.bind(i64::from(item.0)).bind(i64::from(users.saturating_add_signed(change.users)));
                query.bind(pack_keys(first_users)).bind(stamp).bind(pack_keys(days))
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
