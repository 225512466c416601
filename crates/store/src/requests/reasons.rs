//! The reasons that go with a deleted user.

use recuse_core::blob::sha256;
use recuse_core::dataset::UserId;
use recuse_core::error::Result;
use sqlx::AssertSqlSafe;

use super::lifecycle::{Request, request};
use crate::db::event::{EventKind, Subject};
use crate::db::transaction::ReadTransaction;
use crate::db::write::WriteTransaction;

impl ReadTransaction {
    /// The requests whose reason has this id's characters anywhere in it.
    pub async fn requests_with_reason_like(&mut self, user: &UserId) -> Result<Vec<Request>> {
        let find = if self.dialect.is_sqlite() { "instr" } else { "strpos" };
        self.all(
            sql!(AssertSqlSafe(format!("SELECT * FROM requests WHERE {find}(reason, $1) > 0")), user.as_str()),
            request,
        )
        .await
    }
}

impl WriteTransaction {
    /// Replaces a request's reason by its hash, and logs that.
    pub async fn remove_reason(&mut self, request: &Request) -> Result<()> {
        let Some(reason) = &request.spec.reason else { return Ok(()) };
        let late = self.late_seal().await?;
        let detail = match self.filings(std::slice::from_ref(request)).await?.pop() {
            Some(filing) if filing.number <= late.last_event => self.old_seal(&filing).await?,
            _ => None,
        };
        let text = "UPDATE requests SET reason = NULL, reason_hash = $2 WHERE number = $1";
        self.run(sql!(text, request.number, sha256(reason.as_bytes()))).await?;
        self.log(EventKind::ReasonRemoved, Subject { detail, ..request.subject() });
        Ok(())
    }
}
