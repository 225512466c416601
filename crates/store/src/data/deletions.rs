//! Deleted users. Each leaves the digest of their id, so that they can be told from a newcomer.

use std::collections::HashMap;
use std::time::Duration;

use chrono::{DateTime, Utc};
use recuse_core::blob::sha256;
use recuse_core::dataset::{UserDigest, UserId, UserKey};
use recuse_core::error::Result;
use sqlx::AssertSqlSafe;
use sqlx::any::AnyRow;

use super::popularity::PopularityChange;
use crate::db::columns::{Columns, json};
use crate::db::event::{EventKind, Subject};
use crate::db::transaction::{CHUNK_ROWS, ReadTransaction};
use crate::db::write::WriteTransaction;

pub struct Deletion {
    pub key: UserKey,
    pub digest: UserDigest,
    pub revision: i64,
    pub at: DateTime<Utc>,
    /// The user's id, kept for a limited time and only if an export may hold it.
    pub id: Option<UserId>,
}

impl ReadTransaction {
    pub async fn deletions_since(&mut self, since: i64) -> Result<Vec<Deletion>> {
        self.all(sql!("SELECT * FROM deleted_users WHERE revision > $1 ORDER BY revision", since), |row| {
            Ok(Deletion {
                key: UserKey(row.key("user_key")?),
                digest: row.parsed("digest")?,
                revision: row.field("revision")?,
                at: row.time("at")?,
                id: row.maybe_parsed("user_id")?,
            })
        })
        .await
    }

    /// When each deleted user among `users` was last deleted, in microseconds since 1970.
    pub async fn deletion_times(&mut self, users: &[UserDigest]) -> Result<HashMap<UserDigest, i64>> {
        let among = self.dialect.among_first_argument();
        let text = format!("SELECT digest, MAX(at) AS at FROM deleted_users WHERE digest {among} GROUP BY digest");
        let mut times = HashMap::new();
        for part in users.chunks(CHUNK_ROWS) {
            let query = sql!(AssertSqlSafe(text.as_str()), json(&part));
            times.extend(
                self.all(query, |row| Ok((row.parsed::<UserDigest>("digest")?, row.field::<i64>("at")?))).await?,
            );
        }
        Ok(times)
    }
}

impl WriteTransaction {
    /// Removes a user's id, labels, history and vectors, and returns their key if they were stored.
    /// [`Self::record_deletion`] must follow, since that is how replicas learn of it.
    pub async fn drop_user(&mut self, id: &UserId) -> Result<Option<UserKey>> {
        self.run(sql!("DELETE FROM deferred_clicks WHERE user_id = $1", id.as_str())).await?;
        let Some((user, history)) = self.stored_histories(&[id]).await?.remove(id) else { return Ok(None) };
        let mut change = PopularityChange::default();
        change.active_users = -i64::from(history.likes_any());
        history.into_whole().iter().filter(|one| one.liked).for_each(|one| change.lose(one.item, user));
        self.change_popularity(change).await?;

        let vectors = "DELETE FROM user_vectors WHERE user_key = $1 AND blob IN (SELECT blob FROM models WHERE deleted_at IS NULL)
            RETURNING *";
        self.delete_vectors(sql!(vectors, i64::from(user.0))).await?;
        self.run(sql!("DELETE FROM users WHERE user_key = $1", i64::from(user.0))).await?;
        Ok(Some(user))
    }

    /// Clears the user's id and reference on every request, leaving the digest. Returns whether any lists the user.
    pub async fn drop_listed_id(&mut self, user: UserDigest) -> Result<bool> {
        let digest = user.to_string();
        let listing = |row: &AnyRow| {
            Ok((row.field::<i64>(0)?, row.field::<Option<&str>>(1)?.map(|text| sha256(text.as_bytes()))))
        };
        let listings =
            self.all(sql!("SELECT request, reference FROM coverage WHERE digest = $1", &digest), listing).await?;
        for (request, hash) in &listings {
            let text =
                "UPDATE coverage SET user_id = NULL, reference = NULL, reference_hash = COALESCE($3, reference_hash)
                WHERE request = $1 AND digest = $2";
            self.run(sql!(text, request, &digest, hash.clone())).await?;
        }
        Ok(!listings.is_empty())
    }

    /// Records and logs a deletion. A user who was never stored, and so has no `key`, is given one.
    /// `at` is the time of a deletion that is being repeated after a restore.
    pub async fn record_deletion(
        &mut self,
        user: UserDigest,
        key: Option<UserKey>,
        kept_id: Option<&UserId>,
        at: Option<DateTime<Utc>>,
    ) -> Result<()> {
        let key = match key {
            Some(key) => i64::from(key.0),
            None => self.take("users", 1).await?,
        };
        let at = at.map_or(self.now, |at| at.timestamp_micros());
        let text = "INSERT INTO deleted_users VALUES ($1, $2, $3, $4, $5)";
        self.run(sql!(text, key, user.to_string(), kept_id.map(UserId::as_str), self.revision, at)).await?;
        self.changed_data = true;
        self.log(EventKind::UserDeleted, Subject::default());
        Ok(())
    }

    pub async fn clear_deleted_ids(&mut self, older_than: Duration) -> Result<()> {
        let text = "UPDATE deleted_users SET user_id = NULL WHERE user_id IS NOT NULL AND at < $1";
        self.run(sql!(text, self.now - older_than.as_micros() as i64)).await.map(drop)
    }
}
