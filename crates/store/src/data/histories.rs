//! Many users' histories at once, for training, fits and audits.

use std::collections::BTreeMap;

use recuse_core::dataset::{Histories, ItemKey, UserKey};
use recuse_core::error::Result;
use sqlx::any::AnyRow;

use super::stored_history::StoredHistory;
use crate::db::columns::{Columns, corrupt};
use crate::db::transaction::{CHUNK_ROWS, ReadTransaction};

/// Data is taken to have no times if this share of its interactions have the time of the one before.
const UNTIMED_SHARE: f64 = 0.9;

struct Collected {
    rows: Vec<Vec<ItemKey>>,
    items: usize,
    dislikes: BTreeMap<UserKey, Vec<ItemKey>>,
    /// How many liked items have the same time as the one before.
    ties: usize,
}

impl Collected {
    fn new(users: usize, items: usize) -> Self {
        Self { rows: vec![Vec::new(); users], items, dislikes: BTreeMap::new(), ties: 0 }
    }

    fn add(&mut self, row: &AnyRow, place: impl Fn(UserKey) -> usize) -> Result<()> {
        let user = UserKey(row.key("user_key")?);
        let liked = &mut self.rows[place(user)];
        let mut previous = None;
        for one in StoredHistory::of(row)?.into_whole() {
            if one.item.row() >= self.items {
                return Err(corrupt("history", "it names an item that does not exist"));
            } else if one.liked {
                self.ties += usize::from(previous.replace(one.time) == Some(one.time));
                liked.push(one.item);
            } else {
                self.dislikes.entry(user).or_default().push(one.item);
            }
        }
        liked.shrink_to_fit();
        Ok(())
    }

    fn finish(self) -> Histories {
        let histories = Histories::new(self.rows, self.items).with_dislikes(self.dislikes);
        let neighbours = histories.interactions() - histories.active_users();
        histories.with_untimed(self.ties as f64 >= UNTIMED_SHARE * neighbours as f64)
    }
}

impl ReadTransaction {
    pub async fn histories(&mut self) -> Result<Histories> {
        let users = self.one(sql!("SELECT COALESCE(MAX(user_key), -1) + 1 AS users FROM users")).await?.key("users")?;
        let mut all = Collected::new(users as usize, self.item_count().await?);
        let query = sql!("SELECT * FROM users LEFT JOIN archived_histories USING (user_key)");
        self.each(query, |row| all.add(row, UserKey::row)).await?;
        Ok(all.finish())
    }

    /// Reads the histories of `users`, which must be in ascending order.
    pub async fn histories_of(&mut self, users: &[UserKey]) -> Result<Histories> {
        let mut sample = Collected::new(users.len(), self.item_count().await?);
        let text = "SELECT * FROM users LEFT JOIN archived_histories USING (user_key) WHERE user_key IN ({})";
        for part in users.chunks(CHUNK_ROWS) {
            for row in self.batched(text, 1, part, |query, user| query.bind(i64::from(user.0))).await? {
                sample.add(&row, |user| users.partition_point(|&other| other < user))?;
            }
        }
        Ok(sample.finish().of_sample(users))
    }

    /// A uniform sample of up to `count` users. It changes only as users are added or deleted.
    pub async fn sampled_users(&mut self, count: i64) -> Result<Vec<UserKey>> {
        let mut users = Vec::new();
        let query = sql!(concat!("SELECT user_key FROM users ORDER BY ", shuffled_users!(), " LIMIT $1"), count);
        self.each(query, |row| row.key("user_key").map(|key| users.push(UserKey(key)))).await?;
        Ok(users)
    }
}
