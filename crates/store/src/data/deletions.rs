//! Deleted users. Each leaves the digest of their id, so that they can be told from a newcomer.

use std::collections::HashMap;
use std::time::Duration;

use recuse_core::dataset::{UserDigest, UserId, UserKey};
use recuse_core::error::Result;

use super::popularity::PopularityChange;
use crate::db::columns::Columns;
use crate::db::event::{EventKind, Subject};
use crate::db::transaction::ReadTransaction;
use crate::db::write::WriteTransaction;

pub struct Deletion {
    pub key: UserKey,
    pub digest: UserDigest,
    pub revision: i64,
    /// The user's id, kept for a limited time and only if an export may hold it.
    pub id: Option<UserId>,
}

impl ReadTransaction {
    pub async fn deletions_since(&mut self, since: i64) -> Result<Vec<Deletion>> {
        self.all(sql!("SELECT * FROM deleted_users WHERE revision > $1", since), |row| {
            Ok(Deletion {
                key: UserKey(row.key("user_key")?),
                digest: row.parsed("digest")?,
                revision: row.field("revision")?,
                id: row.maybe_parsed("user_id")?,
            })
        })
        .await
    }

    /// When each deleted user among `users` was last deleted, in microseconds since 1970.
    pub async fn deletion_times(&mut self, users: &[UserDigest]) -> Result<HashMap<UserDigest, i64>> {
        let text = "SELECT digest, MAX(at) AS at FROM deleted_users WHERE digest IN ({}) GROUP BY digest";
        let rows = self.batched(text, 1, users, |query, digest| query.bind(digest.to_string())).await?;
        rows.iter().map(|row| Ok((row.parsed("digest")?, row.field("at")?))).collect()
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

        let vectors = "DELETE FROM user_vectors WHERE user_key = $1 AND blob IN (SELECT blob FROM models WHERE deleted_at IS NULL)";
        for text in [vectors, "DELETE FROM users WHERE user_key = $1"] {
            self.run(sql!(text, i64::from(user.0))).await?;
        }
        Ok(Some(user))
    }

    /// Clears the user's id and reference on every request, leaving the digest. Returns whether any lists the user.
    pub async fn drop_listed_id(&mut self, user: UserDigest) -> Result<bool> {
        Ok(self
            .run(sql!("UPDATE coverage SET user_id = NULL, reference = NULL WHERE digest = $1", user.to_string()))
            .await?
            > 0)
    }

    /// Records and logs a deletion. A user who was never stored, and so has no `key`, is given one.
    pub async fn record_deletion(&mut self, id: &UserId, key: Option<UserKey>, keep_id: bool) -> Result<()> {
        let key = match key {
            Some(key) => i64::from(key.0),
            None => self.take("users", 1).await?,
        };
        let text = "INSERT INTO deleted_users VALUES ($1, $2, $3, $4, $5)";
        let kept_id = keep_id.then_some(id.as_str());
        self.run(sql!(text, key, id.digest().to_string(), kept_id, self.revision, self.now)).await?;
        self.changed_data = true;
        self.log(EventKind::UserDeleted, Subject::default());
        Ok(())
    }

    pub async fn clear_deleted_ids(&mut self, older_than: Duration) -> Result<()> {
        let text = "UPDATE deleted_users SET user_id = NULL WHERE user_id IS NOT NULL AND at < $1";
        self.run(sql!(text, self.now - older_than.as_micros() as i64)).await.map(drop)
    }
}
