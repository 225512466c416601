//! Many people's histories at once, for training, fits and audits. Each is under its person's key, as last tallied.

use std::collections::{BTreeMap, HashMap, HashSet};

use itertools::Itertools;
use recuse_core::dataset::{CountedFeedback, EventRules, Histories, ItemKey, ItemRules, Step, Timing, UserKey};
use recuse_core::error::Result;

use super::logs::PersonLog;
use crate::db::columns::{Columns, corrupt};
use crate::db::transaction::{CHUNK_ROWS, ReadTransaction};

/// The times tell no order if this share of the interactions have the time of the one before, or came without one.
const UNTIMED_SHARE: f64 = 0.9;
/// A training's sample has at most one user for so many of the interactions that it may have.
const INTERACTIONS_PER_SAMPLED_USER: usize = 10;
/// Fewer users are always worth reading.
const MIN_SAMPLED_USERS: usize = 100_000;

/// Histories as they are read, each in the row that it is given.
#[derive(Default)]
struct Collected {
    rows: Vec<Vec<ItemKey>>,
    steps: Vec<Vec<Step>>,
    items: usize,
    dislikes: BTreeMap<UserKey, Vec<ItemKey>>,
    event_rules: EventRules,
    /// Older events may still be stored, until the next pass of the retention.
    expired_before: i64,
    item_rules: HashMap<UserKey, ItemRules>,
    interactions: usize,
    /// With the dislikes.
    size: usize,
    /// How many liked items have the same time as the one before.
    ties: usize,
    undated: usize,
}

impl Collected {
    async fn new(read: &mut ReadTransaction, users: usize) -> Result<Self> {
        Ok(Self {
            rows: vec![Vec::new(); users],
            steps: vec![Vec::new(); users],
            items: read.item_count().await?,
            event_rules: read.event_rules().await?,
            expired_before: read.retention_cutoff().await?,
            ..Self::default()
        })
    }

    fn add(&mut self, (user, events): PersonLog, row: usize) -> Result<()> {
        let feedback = &events[events.partition_point(|one| one.time < self.expired_before)..];
        if feedback.iter().any(|one| one.item.row() >= self.items) {
            return Err(corrupt("history", "it names an item that does not exist"));
        }
        let CountedFeedback { liked, only_seen, rules, mut steps, ties, undated } =
            CountedFeedback::new(feedback, &self.event_rules);
        steps.shrink_to_fit();
        self.interactions += liked.len();
        self.size += steps.len();
        self.ties += ties;
        self.undated += undated;
        self.rows[row] = liked;
        self.steps[row] = steps;
        self.dislikes.extend((!only_seen.is_empty()).then_some((user, only_seen)));
        self.item_rules.extend((!rules.is_empty()).then_some((user, rules)));
        Ok(())
    }

    /// Keeps only these rows, in this order.
    fn select(&mut self, rows: &[usize]) {
        self.rows = rows.iter().map(|&row| std::mem::take(&mut self.rows[row])).collect();
        self.steps = rows.iter().map(|&row| std::mem::take(&mut self.steps[row])).collect();
    }

    fn finish(self) -> Histories {
        let histories = Histories::new(self.rows, self.items).with_dislikes(self.dislikes).with_rules(self.item_rules);
        let neighbours = self.interactions - histories.active_users();
        let timing = if self.undated as f64 >= UNTIMED_SHARE * self.interactions as f64 {
            Timing::Absent
        } else if self.ties as f64 >= UNTIMED_SHARE * neighbours as f64 {
            Timing::Tied
        } else {
            Timing::Distinct
        };
        histories.with_steps(self.steps).with_timing(timing)
    }
}

impl ReadTransaction {
    /// Everyone's, but for the users who are `left_out`.
    pub async fn histories(&mut self, left_out: &HashSet<UserKey>) -> Result<Histories> {
        let users = self.one(sql!("SELECT COALESCE(MAX(user_key), -1) + 1 AS users FROM users")).await?.key("users")?;
        let mut all = Collected::new(self, users as usize).await?;
        self.each_person(
            |_, (user, events)| if left_out.contains(&user) { Ok(()) } else { all.add((user, events), user.row()) },
        )
        .await?;
        Ok(all.finish())
    }

    /// Reads the histories of `users`, which must be in ascending order.
    pub async fn histories_of(&mut self, users: &[UserKey]) -> Result<Histories> {
        let mut sample = Collected::new(self, users.len()).await?;
        for part in users.chunks(CHUNK_ROWS) {
            for person in self.people_with_keys(part).await? {
                let row = users.partition_point(|&other| other < person.0);
                sample.add(person, row)?;
            }
        }
        Ok(sample.finish().of_sample(users))
    }

    /// Reads users in a uniform order until they have `interactions` together, so that neither the time nor the memory
    /// grows with the others. Also returns whether any user went unread, beside those who are `left_out`.
    pub async fn sampled_histories(
        &mut self,
        interactions: usize,
        left_out: &HashSet<UserKey>,
    ) -> Result<(Histories, bool)> {
        let max_users = (interactions / INTERACTIONS_PER_SAMPLED_USER).max(MIN_SAMPLED_USERS);
        let mut users = self.sampled_users(max_users as i64 + 1).await?;
        let has_more = users.len() > max_users;
        users.truncate(max_users);
        users.retain(|user| !left_out.contains(user));

        let mut sample = Collected::new(self, users.len()).await?;
        let mut taken = 0;
        while taken < users.len() && sample.size < interactions {
            let part = &users[taken..users.len().min(taken + CHUNK_ROWS)];
            let mut logs: HashMap<_, _> = self.people_with_keys(part).await?.into_iter().collect();
            for user in part {
                if sample.size < interactions {
                    sample.add((*user, logs.remove(user).unwrap_or_default()), taken)?;
                    taken += 1;
                }
            }
        }

        let rows = (0..taken).sorted_unstable_by_key(|&row| users[row]).collect_vec();
        sample.select(&rows);
        let keys = rows.iter().map(|&row| users[row]).collect_vec();
        Ok((sample.finish().of_sample(&keys), has_more || taken < users.len()))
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
