//! Which seal an event has. One from before stored format 3 keeps its old seal, and one *late seal* covers all those
//! events' records in full. The log calls these methods, and need not know where that boundary is.

use recuse_core::blob::sha256;
use recuse_core::error::{Code, Result};
use serde::{Deserialize, Serialize};

use crate::db::columns::{Columns, json};
use crate::db::event::{Event, EventKind};
use crate::db::transaction::ReadTransaction;
use crate::db::write::EarlyHashes;

/// The records that a `users_merged` event of format 3 seals. Such an event has no detail.
const SEALED_MERGES: &str = "SELECT into_digest, from_digest FROM old_merges WHERE revision = CAST($1 AS BIGINT)";

/// One hash for the records of the events that were logged before stored format 3. The next event's seal includes it.
#[derive(Serialize, Deserialize)]
pub struct LateSeal {
    pub last_event: i64,
    pub hash: String,
}

impl ReadTransaction {
    pub(crate) async fn maybe_late_seal(&mut self) -> Result<Option<LateSeal>> {
        self.first(sql!("SELECT value FROM settings WHERE name = 'late_seal'"), |row| row.json("value")).await
    }

    pub(crate) async fn late_seal(&mut self) -> Result<LateSeal> {
        self.maybe_late_seal().await?.ok_or_else(|| Code::Corrupt.because("the seal of the older records is missing"))
    }

    /// The late seal up to event `last_event`, as the records are now.
    pub(crate) async fn seal_late(&mut self, last_event: i64) -> Result<LateSeal> {
        let mut hash = self.hash_of_unlogged().await?;
        let mut number = 0;
        while number < last_event {
            let links = self.links_after(number).await?;
            number = links.last().map_or(last_event, |link| link.event.number);
            for link in links.iter().filter(|link| link.event.number <= last_event) {
                hash = sha256(
                    json(&(hash, self.hashes_in_own_format(&link.event, &EarlyHashes::new()).await?)).as_bytes(),
                );
            }
        }
        Ok(LateSeal { last_event, hash })
    }

    /// The seal that `event` would get from the records as they are now. `None` if it is about none.
    pub(crate) async fn seal(&mut self, event: &Event, late: &LateSeal, early: &EarlyHashes) -> Result<Option<String>> {
        if event.number <= late.last_event {
            return self.old_seal(event).await;
        }
        let mut hashes = self.hashes_in_own_format(event, early).await?;
        if event.number == late.last_event + 1 {
            hashes.push(late.hash.clone());
        }
        Ok((!hashes.is_empty()).then(|| sha256(json(&hashes).as_bytes())))
    }

    async fn hashes_in_own_format(&mut self, event: &Event, early: &EarlyHashes) -> Result<Vec<String>> {
        match event.kind == EventKind::UsersMerged && event.subject.detail.is_none() {
            true => Ok(vec![self.hash_at(SEALED_MERGES, event.revision).await?]),
            false => self.hashes_for(event, early).await,
        }
    }

    /// The seal of a request's `filing`, if it could not be worked out again once the reason is gone.
    pub(crate) async fn seal_to_keep(&mut self, filing: &Event) -> Result<Option<String>> {
        if filing.number <= self.late_seal().await?.last_event { self.old_seal(filing).await } else { Ok(None) }
    }
}
