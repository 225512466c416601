//! Many users' histories at once, for training, fits and audits.

use std::collections::{BTreeMap, HashMap};

use recuse_core::dataset::{CountedFeedback, EventRules, Histories, ItemKey, ItemRules, UserKey};
use recuse_core::error::Result;
use sqlx::any::AnyRow;

use super::stored_history::StoredHistory;
use crate::db::columns::{Columns, corrupt};
use crate::db::transaction::{CHUNK_ROWS, ReadTransaction};

/// Data is taken to have no times if this share of its interactions have the time of the one before.
const UNTIMED_SHARE: f64 = 0.9;

#[derive(Default)]
struct Collected {
    rows: Vec<Vec<ItemKey>>,
    items: usize,
    dislikes: BTreeMap<UserKey, Vec<ItemKey>>,
    event_rules: EventRules,
    item_rules: HashMap<UserKey, ItemRules>,
    /// How many liked items have the same time as the one before.
    ties: usize,
}

impl Collected {
    async fn new(read: &mut ReadTransaction, users: usize) -> Result<Self> {
        Ok(Self {
            rows: vec![Vec::new(); users],
            items: read.item_count().await?,
            event_rules: read.event_rules().await?,
            ..Self::default()
        })
    }

    fn add(&mut self, row: &AnyRow, place: impl Fn(UserKey) -> usize) -> Result<()> {
        let user = UserKey(row.key("user_key")?);
        let feedback = StoredHistory::of(row)?.into_whole();
        if feedback.iter().any(|one| one.item.row() >= self.items) {
            return Err(corrupt("history", "it names an item that does not exist"));
        }
        let CountedFeedback { mut liked, only_seen, rules } = CountedFeedback::new(&feedback, &self.event_rules);
        let ties = feedback.windows(2).filter(|pair| pair[0].liked && pair[1].liked && pair[0].time == pair[1].time);
        self.ties += ties.count().min(liked.len().saturating_sub(1));
        liked.shrink_to_fit();
        self.rows[place(user)] = liked;
        self.dislikes.extend((!only_seen.is_empty()).then_some((user, only_seen)));
        self.item_rules.extend((!rules.is_empty()).then_some((user, rules)));
        Ok(())
    }

    fn finish(self) -> Histories {
        let histories = Histories::new(self.rows, self.items).with_dislikes(self.dislikes).with_rules(self.item_rules);
        let neighbours = histories.interactions() - histories.active_users();
        histories.with_untimed(self.ties as f64 >= UNTIMED_SHARE * neighbours as f64)
    }
}

impl ReadTransaction {
    pub async fn histories(&mut self) -> Result<Histories> {
        let users = self.one(sql!("SELECT COALESCE(MAX(user_key), -1) + 1 AS users FROM users")).await?.key("users")?;
        let mut all = Collected::new(self, users as usize).await?;
        let query = sql!("SELECT * FROM users LEFT JOIN archived_histories USING (user_key)");
        self.each(query, |row| all.add(row, UserKey::row)).await?;
        Ok(all.finish())
    }

    /// Reads the histories of `users`, which must be in ascending order.
    pub async fn histories_of(&mut self, users: &[UserKey]) -> Result<Histories> {
        let mut sample = Collected::new(self, users.len()).await?;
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
