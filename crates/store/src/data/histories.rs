//! Many people's histories at once, for training, fits and audits. Each is under its person's key, as last tallied.

use std::collections::{BTreeMap, HashMap};

use recuse_core::dataset::{CountedFeedback, EventRules, Histories, ItemKey, ItemRules, UserKey};
use recuse_core::error::Result;

use super::logs::PersonLog;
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
    /// Older events may still be stored, until the next pass of the retention.
    expired_before: i64,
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
            expired_before: read.retention_cutoff().await?,
            ..Self::default()
        })
    }

    fn add(&mut self, (user, events): PersonLog, place: impl Fn(UserKey) -> usize) -> Result<()> {
        let feedback = &events[events.partition_point(|one| one.time < self.expired_before)..];
        if feedback.iter().any(|one| one.item.row() >= self.items) {
            return Err(corrupt("history", "it names an item that does not exist"));
        }
        let CountedFeedback { liked, only_seen, rules, ties } = CountedFeedback::new(feedback, &self.event_rules);
        self.ties += ties;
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
        self.each_person(|person| all.add(person, UserKey::row)).await?;
        Ok(all.finish())
    }

    /// Reads the histories of `users`, which must be in ascending order.
    pub async fn histories_of(&mut self, users: &[UserKey]) -> Result<Histories> {
        let mut sample = Collected::new(self, users.len()).await?;
        for part in users.chunks(CHUNK_ROWS) {
            for person in self.people_with_keys(part).await? {
                sample.add(person, |user| users.partition_point(|&other| other < user))?;
            }
        }
        Ok(sample.finish().of_sample(users))
    }

    /// A uniform sample of up to `count` users. It changes only as users are added or deleted.
    pub async fn sampled_users(&mut self, count: i64) -> Result<Vec<UserKey>> {
        let mut users = Vec::new();
        let query = sql!(
            concat!("SELECT user_key FROM users WHERE ", may_lead!(), " ORDER BY ", shuffled_users!(), " LIMIT $1"),
            count
        );
        self.each(query, |row| row.key("user_key").map(|key| users.push(UserKey(key)))).await?;
        Ok(users)
    }
}
