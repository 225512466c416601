//! The trainings and fits under way. One that has read a person holds them, so their deletion is not complete yet.
//!
//! A build shows that it is alive by renewing its term. Once that has run out, receipts no longer wait for it. So it may
//! go on only if nobody has been deleted since it began.

use std::time::Duration;

use recuse_core::error::{Code, Result};

use crate::data::deletions::Deletion;
use crate::db::transaction::ReadTransaction;
use crate::db::write::{WriteTransaction, random_id};

/// How long receipts wait for a build that has gone silent.
const TERM: Duration = Duration::from_secs(60);
/// A build must renew or publish this long before its term ends, so that its commit comes in time.
const MARGIN: Duration = Duration::from_secs(15);

#[derive(Clone, Copy)]
pub struct BuildId {
    id: i64,
    /// The newest revision when it began.
    revision: i64,
}

impl BuildId {
    pub const RENEWAL_INTERVAL: Duration = Duration::from_secs(10);
}

impl ReadTransaction {
    /// Whether a build is alive that began before this deletion.
    pub async fn is_held_by_a_build(&mut self, deletion: &Deletion) -> Result<bool> {
        let now = self.clock().await?;
        self.any(sql!("SELECT id FROM builds WHERE revision < $1 AND until > $2", deletion.revision, now)).await
    }
}

/// All of these need the revision lock.
impl WriteTransaction {
    /// Registers a build, which must read no data before this has committed.
    pub async fn begin_build(&mut self) -> Result<BuildId> {
        let build = BuildId { id: random_id(), revision: self.revision - 1 };
        self.run(sql!("DELETE FROM builds WHERE until < $1", self.now)).await?;
        self.renew_build(build).await.map(|()| build)
    }

    /// Fails if a receipt may have passed the build over.
    pub async fn renew_build(&mut self, BuildId { id, revision }: BuildId) -> Result<()> {
        // Not the transaction's own time: on SQLite that is from before the model was written.
        let now = self.clock().await?;
        let [alive_until, until] = [MARGIN, TERM].map(|span| now + span.as_micros() as i64);
        if !self.any(sql!("SELECT id FROM builds WHERE id = $1 AND until > $2", id, alive_until)).await?
            && self.any(sql!("SELECT revision FROM deleted_users WHERE revision > $1 LIMIT 1", revision)).await?
        {
            return Err(Code::Unavailable.because(
                "the database was out of reach for long during the training, and a user was deleted meanwhile; start it again",
            ));
        }
        let text = "INSERT INTO builds VALUES ($1, $2, $3) ON CONFLICT (id) DO UPDATE SET until = $3";
        self.run(sql!(text, id, revision, until)).await.map(drop)
    }

    pub async fn end_build(&mut self, build: BuildId) -> Result<()> {
        self.run(sql!("DELETE FROM builds WHERE id = $1", build.id)).await.map(drop)
    }
}
