//! The visitors who were merged into users. A request that lists a visitor covers their user too.

use recuse_core::dataset::{UserDigest, UserId, UserKey};
use recuse_core::error::Result;
use serde::{Deserialize, Serialize};
use sqlx::any::AnyRow;

use crate::db::columns::Columns;
use crate::db::event::{EventKind, Subject};
use crate::db::transaction::ReadTransaction;
use crate::db::write::WriteTransaction;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct MergedVisitor {
    pub visitor: UserDigest,
    pub user: UserDigest,
}

impl ReadTransaction {
    /// The stored visitors who were merged into this user.
    pub async fn visitors_of(&mut self, user: UserDigest) -> Result<Vec<UserId>> {
        let text =
            "SELECT user_id FROM merges JOIN users ON user_key = from_key WHERE into_digest = $1 ORDER BY user_key";
        self.all(sql!(text, user.to_string()), |row| row.parsed("user_id")).await
    }

    /// The merges that carry an objection.
    pub(crate) async fn listed_visitors(&mut self) -> Result<Vec<MergedVisitor>> {
        let text = "SELECT * FROM merges WHERE from_digest IN (SELECT digest FROM coverage WHERE removal IS NULL) ORDER BY revision";
        let merged =
            |row: &AnyRow| Ok(MergedVisitor { visitor: row.parsed("from_digest")?, user: row.parsed("into_digest")? });
        self.all(sql!(text), merged).await
    }
}

impl WriteTransaction {
    /// Gives `user` those of the visitor's labels that they lack, and drops the rest.
    pub async fn move_labels(&mut self, visitor: UserKey, user: UserKey) -> Result<()> {
        let text = "INSERT INTO labels SELECT CAST($2 AS BIGINT), attribute, value FROM labels WHERE user_key = $1 ON CONFLICT DO NOTHING";
        self.run(sql!(text, i64::from(visitor.0), i64::from(user.0))).await?;
        self.run(sql!("DELETE FROM labels WHERE user_key = $1", i64::from(visitor.0))).await.map(drop)
    }

    /// Records the merge, also for the visitor's own visitors, and returns whether any of that is new.
    /// It is logged only if it carries an objection, since every sign-in is one.
    pub async fn link_visitor(
        &mut self,
        MergedVisitor { visitor, user }: MergedVisitor,
        key: Option<UserKey>,
    ) -> Result<bool> {
        self.lock_requests().await?;
        let text = "INSERT INTO merges SELECT CAST($1 AS TEXT), from_digest, from_key, CAST($4 AS BIGINT) FROM
            (SELECT CAST($2 AS TEXT) AS from_digest, CAST($3 AS BIGINT) AS from_key
                UNION ALL SELECT from_digest, from_key FROM merges WHERE into_digest = $2) AS visitors
            WHERE from_digest <> $1 ON CONFLICT DO NOTHING";
        let key = key.map(|key| i64::from(key.0));
        let is_new = self.run(sql!(text, user.to_string(), visitor.to_string(), key, self.revision)).await? > 0;
        // A visitor may have had no interactions at their first merge.
        let text = "UPDATE merges SET from_key = $2 WHERE from_digest = $1 AND from_key IS NULL";
        self.run(sql!(text, visitor.to_string(), key)).await?;

        self.changed_data |= is_new;
        let text =
            concat!("SELECT request FROM coverage WHERE removal IS NULL AND digest IN ", digests_of!("$1"), " LIMIT 1");
        if is_new && self.any(sql!(text, visitor.to_string())).await? {
            self.log(EventKind::UsersMerged, Subject::default());
        }
        Ok(is_new)
    }
}
