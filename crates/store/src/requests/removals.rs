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

/// Users who are marked as taken off a request. [`WriteTransaction::remove_users`] makes that take effect.
pub struct StagedRemoval {
    request: Request,
    pub users: u64,
    leaves_nobody: bool,
}

impl ReadTransaction {
    pub async fn removal(&mut self, request: &Request, user: &UserId) -> Result<Option<Removal>> {
        let text = concat!(
            "SELECT revision, at, actor FROM coverage JOIN removals USING (removal) JOIN events USING (revision)
            WHERE kind = 'user_removed_from_request' AND request = $1 AND digest IN ",
            ids_of!("$2"),
            " AND NOT EXISTS (SELECT 1 FROM coverage WHERE request = $1 AND removal IS NULL AND digest IN ",
            ids_of!("$2"),
            ")
            ORDER BY revision DESC"
        );
        self.first(sql!(text, request.number, user.digest().to_string()), |row| {
            Ok(Removal { revision: row.field("revision")?, at: row.time("at")?, by: Actor(row.field("actor")?) })
        })
        .await
    }

    /// The receipt of this user's objection, or `None` if the request never listed them.
    pub async fn receipt(&mut self, request: &Request, user: &UserId) -> Result<Option<Receipt>> {
        let text = concat!(
            "SELECT received_at, reference FROM coverage WHERE request = $1 AND digest IN ",
            ids_of!("$2"),
            " ORDER BY digest <> $2"
        );
        self.first(sql!(text, request.number, user.digest().to_string()), receipt).await
    }

    /// Whether the request has ever listed anyone but this person.
    pub async fn is_shared(&mut self, request: &Request, user: UserDigest) -> Result<bool> {
        let text =
            concat!("SELECT request FROM coverage WHERE request = $1 AND digest NOT IN ", ids_of!("$2"), " LIMIT 1");
        self.any(sql!(text, request.number, user.to_string())).await
    }

    async fn lists_anyone(&mut self, request: &Request) -> Result<bool> {
        let text = "SELECT request FROM coverage WHERE request = $1 AND removal IS NULL LIMIT 1";
        self.any(sql!(text, request.number)).await
    }
}

impl WriteTransaction {
    /// Marks users as taken off a request, skipping those already off. This is the slow part, and needs only the lock on the lists.
    pub async fn stage_removal(&mut self, request: &Request, users: &[UserDigest]) -> Result<StagedRemoval> {
        let text = format!(
            "UPDATE coverage SET removal = $3 WHERE request = $2 AND removal IS NULL AND digest {}",
            self.dialect.among_first_argument()
        );
        let mut removed = 0;
        for part in users.chunks(CHUNK_ROWS) {
            // Planned afresh: a kept plan may scan the whole request for each part.
            let query = sql!(AssertSqlSafe(text.as_str()), json(&part), request.number, self.removal).persistent(false);
            removed += self.run(query).await?;
        }
        self.hash_taken_off_early(request.id).await?;
        Ok(StagedRemoval {
            request: request.clone(),
            users: removed,
            leaves_nobody: !self.lists_anyone(request).await?,
        })
    }

    /// Takes the staged users off their request. A request that is left with no users is withdrawn.
    pub async fn remove_users(&mut self, StagedRemoval { request, users, leaves_nobody }: StagedRemoval) -> Result<()> {
        self.lock_requests().await?;
        if users > 0 {
            self.run(sql!("INSERT INTO removals VALUES ($1, $2) ON CONFLICT DO NOTHING", self.removal, self.revision))
                .await?;
            let detail = (users > 1).then(|| format!("{users} users"));
            self.log(EventKind::UserRemovedFromRequest, Subject { detail, ..request.subject() });
        }
        // An undone merge may have kept someone on it since the staging.
        let kept = "SELECT request FROM coverage WHERE request = $1 AND removal IS NULL AND added_revision > 0";
        if leaves_nobody && !self.any(sql!(kept, request.number)).await? {
            self.withdraw_request(&request).await?;
        }
        Ok(())
    }
}
