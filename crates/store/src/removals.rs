//! Single users who are taken off a request.

use chrono::{DateTime, Utc};
use recuse_core::dataset::UserId;
use recuse_core::error::Result;

use crate::columns::Columns;
use crate::event_kinds::{Actor, EventKind};
use crate::requests::Request;
use crate::transaction::ReadTransaction;
use crate::write::WriteTransaction;

/// When and by whom a user was taken off a request.
#[derive(Clone, Debug)]
pub struct Removal {
    pub revision: i64,
    pub at: DateTime<Utc>,
    pub by: Actor,
}

impl ReadTransaction {
    pub async fn removal(&mut self, request: &Request, user: &UserId) -> Result<Option<Removal>> {
        let text = "SELECT revision, at, actor FROM coverage JOIN events ON revision = removed_revision
                    WHERE request = $1 AND digest = $2";
        self.first(sql!(text, request.number, user.digest().to_string()), |row| {
            Ok(Removal { revision: row.field("revision")?, at: row.time("at")?, by: Actor(row.field("actor")?) })
        })
        .await
    }

    /// Also if they were taken off it.
    pub async fn was_listed(&mut self, request: &Request, user: &UserId) -> Result<bool> {
        let text = "SELECT request FROM coverage WHERE request = $1 AND digest = $2";
        self.any(sql!(text, request.number, user.digest().to_string())).await
    }

    pub async fn lists_anyone(&mut self, request: &Request) -> Result<bool> {
        let text = "SELECT request FROM coverage WHERE request = $1 AND removed_revision IS NULL LIMIT 1";
        self.any(sql!(text, request.number)).await
    }
}

impl WriteTransaction {
    /// Does nothing for a user who was taken off already.
    pub async fn remove_user(&mut self, request: &Request, user: &UserId) -> Result<()> {
        let text =
            "UPDATE coverage SET removed_revision = $3 WHERE request = $1 AND digest = $2 AND removed_revision IS NULL";
        if self.run(sql!(text, request.number, user.digest().to_string(), self.revision)).await? > 0 {
            self.log(EventKind::UserRemovedFromRequest, request.subject());
        }
        Ok(())
    }
}
