//! Users by their ids, as answers need them.

use std::collections::{HashMap, HashSet};

use recuse_core::dataset::{EventRules, Feedback, UserDigest, UserId, UserKey, merge};
use recuse_core::error::Result;
use sqlx::AssertSqlSafe;
use sqlx::any::AnyRow;

use super::stored_history::StoredHistory;
use super::user_vectors::checked_vector;
use crate::db::columns::{Columns, json};
use crate::db::dialect::Dialect;
use crate::db::transaction::{CHUNK_ROWS, ReadTransaction};

pub struct StoredUser {
    pub key: UserKey,
    /// Each item once, and the liked ones oldest first.
    pub feedback: Vec<Feedback>,
    /// The user's vector in the model, if it has one. An error if the checksum fails.
    pub vector: Result<Option<Vec<f32>>>,
}

/// The placeholder key of a user who has only deferred clicks.
const NO_KEY_YET: UserKey = UserKey(u32::MAX);

pub struct ChangedUser {
    pub digest: UserDigest,
    /// `None` if the change is a deferred click.
    pub key: Option<UserKey>,
}

pub struct ListedUser {
    pub id: UserId,
    pub key: UserKey,
    /// The revision stamp of the last change to the user's history.
    pub stamp: i64,
}

/// Selects the users whose ids are in the JSON list `$1`, with their vectors in model `$2`.
pub(crate) fn select_users(dialect: &Dialect) -> String {
    let [users, archives, vectors, models] =
        ["users", "archived_histories", "user_vectors", "models"].map(|table| dialect.qualified(table));
    format!(
        "SELECT user_id, users.user_key, history, dislikes, events, old_history, old_dislikes, old_events, vector, vector_checksum
         FROM {users} AS users LEFT JOIN {archives} AS archives ON archives.user_key = users.user_key
         LEFT JOIN {vectors} AS vectors ON vectors.user_key = users.user_key AND blob = (SELECT blob FROM {models} WHERE version = $2)
         WHERE user_id {}",
        dialect.among_first_argument()
    )
}

pub(crate) fn stored_user(row: &AnyRow) -> Result<(UserId, StoredUser)> {
    let key = UserKey(row.key("user_key")?);
    let user = StoredUser { key, feedback: StoredHistory::of(row)?.into_whole(), vector: checked_vector(key, row) };
    Ok((row.parsed("user_id")?, user))
}

impl ReadTransaction {
    /// Reads the known users among `ids`, with their deferred clicks and their vectors in that model.
    pub async fn users(&mut self, ids: &[UserId], model_version: Option<i64>) -> Result<HashMap<UserId, StoredUser>> {
        let mut users = HashMap::new();
        for part in ids.chunks(CHUNK_ROWS) {
            let query = sql!(AssertSqlSafe(select_users(&self.dialect)), json(&part), model_version.unwrap_or(0));
            users.extend(self.all(query, stored_user).await?);
            let deferred = self.deferred_feedback(part).await?;
            let rules = if deferred.is_empty() { EventRules::default() } else { self.event_rules().await? };
            for (id, clicks) in deferred {
                let newcomer = || StoredUser { key: NO_KEY_YET, feedback: Vec::new(), vector: Ok(None) };
                merge(&mut users.entry(id).or_insert_with(newcomer).feedback, clicks, &rules);
            }
        }
        Ok(users)
    }

    /// The users whose history changed or who were deleted after `since`. `None` if there are more than `limit`.
    pub async fn users_changed_since(&mut self, since: i64, limit: usize) -> Result<Option<Vec<ChangedUser>>> {
        let text = concat!(
            "SELECT user_id, '' AS digest, user_key FROM users WHERE ",
            changed_since!("changed_revision"),
            " UNION ALL SELECT user_id, '', -1 FROM deferred_clicks WHERE ",
            changed_since!("changed_revision"),
            " UNION ALL SELECT '', digest, user_key FROM deleted_users WHERE ",
            changed_since!("revision"),
            " LIMIT $2"
        );
        let changed = |row: &AnyRow| {
            let digest = match row.field("digest")? {
                "" => row.parsed::<UserId>("user_id")?.digest(),
                _ => row.parsed("digest")?,
            };
            Ok(ChangedUser { digest, key: row.key("user_key").ok().map(UserKey) })
        };
        let users = self.all(sql!(text, since, limit as i64 + 1), changed).await?;
        Ok((users.len() <= limit).then_some(users))
    }

    /// The ids that belong to no stored user, in the order given.
    pub async fn unknown_among(&mut self, ids: &[UserId]) -> Result<Vec<UserId>> {
        let text = format!("SELECT user_id FROM users WHERE user_id {}", self.dialect.among_first_argument());
        let mut known = HashSet::<UserId>::new();
        for part in ids.chunks(CHUNK_ROWS) {
            known.extend(
                self.all(sql!(AssertSqlSafe(text.as_str()), json(&part)), |row| row.parsed::<UserId>("user_id"))
                    .await?,
            );
        }
        Ok(ids.iter().filter(|&id| !known.contains(id)).cloned().collect())
    }

    pub async fn first_user(&mut self) -> Result<Option<UserId>> {
        self.first(sql!("SELECT user_id FROM users ORDER BY user_key LIMIT 1"), |row| row.parsed("user_id")).await
    }

    /// Every user id that is stored anywhere, some of them more than once.
    pub async fn all_ids(&mut self) -> Result<Vec<UserId>> {
        let text = "SELECT user_id FROM users UNION ALL SELECT user_id FROM deferred_clicks
            UNION ALL SELECT user_id FROM coverage WHERE user_id IS NOT NULL";
        let mut ids = Vec::new();
        self.each(sql!(text), |row| row.parsed("user_id").map(|id| ids.push(id))).await?;
        Ok(ids)
    }

    /// Every stored user, in key order.
    pub async fn all_users(&mut self) -> Result<Vec<ListedUser>> {
        let mut users = Vec::new();
        self.each(sql!("SELECT user_id, user_key, changed_revision FROM users ORDER BY user_key"), |row| {
            let key = UserKey(row.key("user_key")?);
            users.push(ListedUser { id: row.parsed("user_id")?, key, stamp: row.field("changed_revision")? });
            Ok(())
        })
        .await?;
        Ok(users)
    }
}
