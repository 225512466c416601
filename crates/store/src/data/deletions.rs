//! Deleted users. Each leaves the digest of their id, so that they can be told from a newcomer.

use std::collections::HashMap;
use std::time::Duration;

use chrono::{DateTime, Utc};
use recuse_core::blob::sha256;
use recuse_core::dataset::{UserDigest, UserId, UserKey};
use recuse_core::error::{Code, Result};
use serde::{Deserialize, Serialize};
use sqlx::AssertSqlSafe;
use sqlx::any::AnyRow;
use uuid::Uuid;

use super::popularity::PopularityChange;
use crate::db::columns::{Columns, json};
use crate::db::event::{Actor, EventKind, Subject};
use crate::db::paging::{Page, Window};
use crate::db::transaction::{CHUNK_ROWS, ReadTransaction};
use crate::db::write::WriteTransaction;

/// How long a deleted user's id is kept, so that the next export can tell another index to drop it.
pub const ID_RETENTION: Duration = Duration::from_hours(30 * 24);

/// Who was deleted, when and by whom.
#[derive(Clone, Serialize, Deserialize)]
pub struct DeletionRecord {
    pub receipt: Uuid,
    pub digest: UserDigest,
    pub at: DateTime<Utc>,
    pub by: Actor,
}

pub struct Deletion {
    pub record: DeletionRecord,
    pub key: UserKey,
    pub revision: i64,
    /// The user's id, kept for a limited time and only if an export may hold it.
    pub id: Option<UserId>,
}

fn deletion(row: &AnyRow) -> Result<Deletion> {
    Ok(Deletion {
        record: DeletionRecord {
            receipt: row.parsed("receipt")?,
            digest: row.parsed("digest")?,
            at: row.time("at")?,
            by: Actor(row.field("deleted_by")?),
        },
        key: UserKey(row.key("user_key")?),
        revision: row.field("revision")?,
        id: row.maybe_parsed("user_id")?,
    })
}

impl ReadTransaction {
    pub async fn deletions_since(&mut self, since: i64) -> Result<Vec<Deletion>> {
        self.all(sql!("SELECT * FROM deleted_users WHERE revision > $1 ORDER BY revision", since), deletion).await
    }

    pub async fn deletion(&mut self, receipt: Uuid) -> Result<Deletion> {
        let found =
            self.first(sql!("SELECT * FROM deleted_users WHERE receipt = $1", receipt.to_string()), deletion).await?;
        found.ok_or_else(|| Code::NotFound.because(format!("there is no deletion with the receipt {receipt}")))
    }

    /// All deletions, or those of one id, which may have come back and been deleted again.
    pub async fn deletions(&mut self, user: Option<UserDigest>, window: Window) -> Result<Page<Deletion>> {
        let of_user = if user.is_some() { "digest = $1" } else { "CAST($1 AS TEXT) IS NULL" };
        let text = format!(
            "SELECT revision, user_key, digest, user_id, at, receipt, deleted_by FROM deleted_users WHERE {of_user}"
        );
        self.page(sql!(window.over(&text, "revision"), user.map(|digest| digest.to_string())), window, deletion).await
    }

    /// The stored models that were trained while this user or one of their visitors was there, or have a module that was.
    pub async fn models_holding(&mut self, deletion: &Deletion) -> Result<Vec<i64>> {
        let text = "SELECT DISTINCT version FROM models JOIN fits ON model_version = version
            WHERE deleted_at IS NULL AND read_revision < $1 AND (known_users > $2
                OR known_users > (SELECT MIN(from_key) FROM merges WHERE into_digest = $3 AND revision < $1)) ORDER BY version";
        self.all(sql!(text, deletion.revision, i64::from(deletion.key.0), deletion.record.digest.to_string()), |row| {
            row.field(0)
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
        change.lose(user, &history.into_whole());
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
    pub async fn record_deletion(
        &mut self,
        record: &DeletionRecord,
        key: Option<UserKey>,
        kept_id: Option<&UserId>,
    ) -> Result<()> {
        let key = match key {
            Some(key) => i64::from(key.0),
            None => self.take("users", 1).await?,
        };
        let query = sql!(
            "INSERT INTO deleted_users VALUES ($1, $2, $3, $4, $5, $6, $7)",
            key,
            record.digest.to_string(),
            kept_id.map(UserId::as_str),
            self.revision,
            record.at.timestamp_micros(),
            record.receipt.to_string(),
            &record.by.0,
        );
        self.run(query).await?;
        self.mark_for_vacuum().await?;
        self.changed_data = true;
        self.log(EventKind::UserDeleted, Subject::default());
        Ok(())
    }

    pub async fn forget_old_ids(&mut self) -> Result<()> {
        let text = "UPDATE deleted_users SET user_id = NULL WHERE user_id IS NOT NULL AND at < $1";
        if self.run(sql!(text, self.now - ID_RETENTION.as_micros() as i64)).await? > 0 {
            self.mark_for_vacuum().await?;
        }
        Ok(())
    }
}
