//! Interactions that are too old to be kept.

use itertools::Itertools;
use recuse_core::dataset::{UserId, UserKey};
use recuse_core::error::Result;

use super::popularity::PopularityChange;
use super::stored_history::StoredHistory;
use crate::db::columns::Columns;
use crate::db::transaction::{CHUNK_ROWS, ReadTransaction};
use crate::db::write::WriteTransaction;

/// What one part of the users has from before some time.
#[derive(Default)]
pub struct Expiring {
    pub users: Vec<UserId>,
    pub interactions: usize,
    /// Where the next part starts. `None` after the last.
    pub next: Option<UserKey>,
}

impl ReadTransaction {
    /// Looks through one part of the users, from the key `start` on. `time` is in microseconds since 1970.
    pub async fn expiring(&mut self, start: UserKey, time: i64) -> Result<Expiring> {
        let text = "SELECT * FROM users LEFT JOIN archived_histories USING (user_key) WHERE user_key >= $1 ORDER BY user_key LIMIT $2";
        let mut found = Expiring::default();
        for row in self.rows(sql!(text, i64::from(start.0), CHUNK_ROWS as i64)).await? {
            let old = StoredHistory::of(&row)?.remove_before(time).len();
            found.users.extend((old > 0).then(|| row.parsed("user_id")).transpose()?);
            found.interactions += old;
            found.next = Some(UserKey(row.key("user_key")? + 1));
        }
        Ok(found)
    }
}

impl WriteTransaction {
    /// Deletes these users' interactions from before `time`, and returns how many there were.
    pub async fn expire_interactions(&mut self, users: &[UserId], time: i64) -> Result<usize> {
        let mut stored = self.stored_histories(&users.iter().collect_vec()).await?;
        let mut popularity = PopularityChange::default();
        let mut changed = Vec::new();
        let mut count = 0;
        for id in users {
            let Some((user, mut history)) = stored.remove(id) else { continue };
            let was_active = history.likes_any();
            let removed = history.remove_before(time);
            popularity.lose(user, &removed);
            popularity.active_users -= i64::from(was_active && !history.likes_any());
            count += removed.len();
            changed.push((id, user, history));
        }
        self.change_popularity(popularity).await?;
        self.put_histories(&changed).await?;
        self.mark_for_vacuum().await?;
        self.changed_data = true;
        Ok(count)
    }
}
