//! Single users who are taken off a request.

use chrono::{DateTime, Utc};
use recuse_core::dataset::{Receipt, UserDigest, UserId};
use recuse_core::error::Result;
use serde::Serialize;
use sqlx::AssertSqlSafe;

use super::coverage::receipt;
use super::lifecycle::Request;
use crate::db::columns::{Columns, json};
use crate::db::event::{Actor, EventKind, Subject};
use crate::db::transaction::{CHUNK_ROWS, ReadTransaction};
use crate::db::write::WriteTransaction;

/// When and by whom a user was taken off a request.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Removal {
    pub revision: i64,
    pub at: DateTime<Utc>,
    pub by: Actor,
}

impl ReadTransaction {
    pub async fn removal(&mut self, request: &Request, user: &UserId) -> Result<Option<Removal>> {
        let text = "SELECT revision, at, actor FROM coverage JOIN events ON revision = removed_revision
                    WHERE kind = 'user_removed_from_request' AND request = $1 AND digest = $2";
        self.first(sql!(text, request.number, user.digest().to_string()), |row| {
            Ok(Removal { revision: row.field("revision")?, at: row.time("at")?, by: Actor(row.field("actor")?) })
        })
        .await
    }

    /// The receipt of this user's objection, or `None` if the request never listed them.
    pub async fn receipt(&mut self, request: &Request, user: &UserId) -> Result<Option<Receipt>> {
        let text = "SELECT received_at, reference FROM coverage WHERE request = $1 AND digest = $2";
        self.first(sql!(text, request.number, user.digest().to_string()), receipt).await
    }

    /// Whether the request has ever listed more than one user.
    pub async fn is_shared(&mut self, request: &Request) -> Result<bool> {
        self.any(sql!("SELECT request FROM coverage WHERE request = $1 LIMIT 1 OFFSET 1", request.number)).await
    }

    async fn lists_anyone(&mut self, request: &Request) -> Result<bool> {
        let text = "SELECT request FROM coverage WHERE request = $1 AND removed_revision IS NULL LIMIT 1";
        self.any(sql!(text, request.number)).await
    }
}

impl WriteTransaction {
    /// Takes users off a request, skipping those already off. A request that is left with no users is withdrawn.
    pub async fn remove_users(&mut self, request: &Request, users: &[UserDigest]) -> Result<()> {
        let text = format!(
            "UPDATE coverage SET removed_revision = $3 WHERE request = $2 AND removed_revision IS NULL AND digest {}",
            self.dialect.among_first_argument()
        );
        let mut removed = 0;
        for part in users.chunks(CHUNK_ROWS) {
            let digests: Vec<String> = part.iter().map(UserDigest::to_string).collect();
            removed +=
                self.run(sql!(AssertSqlSafe(text.as_str()), json(&digests), request.number, self.revision)).await?;
        }
        if removed > 0 {
            let detail = (removed > 1).then(|| format!("{removed} users"));
            self.log(EventKind::UserRemovedFromRequest, Subject { detail, ..request.subject() });
        }
        if !self.lists_anyone(request).await? {
            self.withdraw_request(request).await?;
        }
        Ok(())
    }
}
