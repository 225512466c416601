//! Deleted users. Each leaves the digest of their id, so that they can be told from a newcomer.

use std::collections::HashMap;
use std::time::Duration;

use recuse_core::dataset::{UserDigest, UserId, UserKey};
use recuse_core::error::Result;

use crate::columns::Columns;
use crate::event_kinds::EventKind;
use crate::events::Subject;
use crate::transaction::{ReadTransaction, WriteTransaction};

pub struct Deletion {
    pub key: UserKey,
    pub digest: UserDigest,
    pub revision: i64,
    /// Kept only if an export may hold it, and not for long.
    pub id: Option<UserId>,
}

impl ReadTransaction {
    /// Planned afresh each time: a cached plan cannot know that `since` is nearly always recent.
    pub async fn deletions_since(&mut self, since: i64) -> Result<Vec<Deletion>> {
        self.all(sql!("SELECT * FROM deleted_users WHERE revision > $1", since).persistent(false), |row| {
            Ok(Deletion {
                key: UserKey(row.key("user_key")?),
                digest: row.parsed("digest")?,
                revision: row.field("revision")?,
                id: row.maybe_parsed("user_id")?,
            })
        })
        .await
    }

    /// When each of these was last deleted, in microseconds since 1970, for those who were.
    pub async fn deletion_times(&mut self, users: &[UserDigest]) -> Result<HashMap<UserDigest, i64>> {
        let text = "SELECT digest, MAX(at) AS at FROM deleted_users WHERE digest IN ({}) GROUP BY digest";
        let rows = self.batched(text, 1, users, |query, digest| query.bind(digest.to_string())).await?;
        rows.iter().map(|row| Ok((row.parsed("digest")?, row.field("at")?))).collect()
    }
}

impl WriteTransaction {
    /// Removes the id, the labels and the history, and returns the key that they had.
    /// [`Self::record_deletion`] must follow, since that is how replicas learn of it.
    pub async fn drop_user(&mut self, id: &UserId) -> Result<Option<UserKey>> {
        let query = sql!("DELETE FROM users WHERE user_id = $1 RETURNING user_key", id.as_str());
        Ok(self.all(query, |row| row.key("user_key")).await?.pop().map(UserKey))
    }

    /// Leaves only the digest on the requests that list the user, and says whether there are any.
    pub async fn drop_listed_id(&mut self, user: UserDigest) -> Result<bool> {
        Ok(self.run(sql!("UPDATE coverage SET user_id = NULL WHERE digest = $1", user.to_string())).await? > 0)
    }

    /// A user without a `key` is given one.
    pub async fn record_deletion(&mut self, id: &UserId, key: Option<UserKey>, keep_id: bool) -> Result<()> {
        let key = match key {
            Some(key) => i64::from(key.0),
            None => self.take("users", 1).await?,
        };
        let text = "INSERT INTO deleted_users VALUES ($1, $2, $3, $4, $5)";
        let kept_id = keep_id.then_some(id.as_str());
        self.run(sql!(text, key, id.digest().to_string(), kept_id, self.revision, self.now)).await?;
        self.log(EventKind::UserDeleted, Subject::default()).await
    }

    pub async fn clear_deleted_ids(&mut self, older_than: Duration) -> Result<()> {
        let text = "UPDATE deleted_users SET user_id = NULL WHERE user_id IS NOT NULL AND at < $1";
        self.run(sql!(text, self.now - older_than.as_micros() as i64)).await.map(drop)
    }
}
