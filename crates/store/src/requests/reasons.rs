//! The reasons that go with a deleted user.

use aho_corasick::AhoCorasick;
use recuse_core::blob::sha256;
use recuse_core::dataset::UserId;
use recuse_core::error::{Code, Result};

use super::lifecycle::{Request, request};
use crate::db::columns::Columns;
use crate::db::event::{EventKind, Subject};
use crate::db::transaction::ReadTransaction;
use crate::db::write::WriteTransaction;

impl ReadTransaction {
    /// The requests whose reason has the characters of one of these ids anywhere in it.
    pub async fn requests_with_reason_like(&mut self, ids: &[&UserId]) -> Result<Vec<Request>> {
        let finder = AhoCorasick::new(ids.iter().map(|id| id.as_str()))
            .map_err(|cause| Code::Internal.because(cause.to_string()))?;
        let mut numbers = Vec::<i64>::new();
        self.each(sql!("SELECT number, reason FROM requests WHERE reason IS NOT NULL"), |row| {
            if finder.is_match(row.field::<&str>("reason")?) {
                numbers.push(row.field("number")?);
            }
            Ok(())
        })
        .await?;

        let text = "SELECT * FROM requests WHERE number IN ({})";
        self.batched(text, 1, &numbers, |query, &number| query.bind(number)).await?.iter().map(request).collect()
    }
}

impl WriteTransaction {
    /// Replaces a request's reason by its hash, and logs that.
    pub async fn remove_reason(&mut self, request: &Request) -> Result<()> {
        let Some(reason) = &request.spec.reason else { return Ok(()) };
        let detail = match self.filings(std::slice::from_ref(request)).await?.pop() {
            Some(filing) => self.seal_to_keep(&filing).await?,
            None => None,
        };
        let text = "UPDATE requests SET reason = NULL, reason_hash = $2 WHERE number = $1";
        self.run(sql!(text, request.number, sha256(reason.as_bytes()))).await?;
        self.log(EventKind::ReasonRemoved, Subject { detail, ..request.subject() });
        Ok(())
    }
}
