//! What is remembered of earlier revisions: enough to go on from one, and to notice that a restore has undone it.

use std::time::Duration;

use recuse_core::error::Result;

use super::columns::Columns;
use super::transaction::{ReadTransaction, State};
use super::write::WriteTransaction;

/// SQL for the last stamp of revision `$1`: `$1`, or less if an edit under way then has committed since.
macro_rules! last_stamp {
    () => {
        "COALESCE((SELECT MIN(stamp) - 1 FROM state WHERE stamp < revision AND revision > $1 AND stamp <= $1), $1)"
    };
}

impl ReadTransaction {
    /// Whether the database has been in this state. False after a restore from a backup, and for a forgotten revision.
    pub async fn has_passed(&mut self, state: State) -> Result<bool> {
        Ok(self.go_on_from(state).await?.is_some())
    }

    /// The [last stamp](Self::last_stamp_at) of `state`, or `None` unless [`Self::has_passed`] holds for it.
    pub async fn go_on_from(&mut self, state: State) -> Result<Option<i64>> {
        if state.revision == 0 {
            return Ok(Some(0));
        }
        let text = concat!("SELECT ", last_stamp!(), " FROM state WHERE revision = $1 AND at = $2");
        self.first(sql!(text, state.revision, state.changed_at), |row| row.field(0)).await
    }

    pub async fn was_exported(&mut self, revision: i64) -> Result<bool> {
        self.any(sql!("SELECT high FROM exported_revisions WHERE high >= $1 AND low <= $1", revision)).await
    }

    /// The stamp above which to look for the data that changed after `revision`.
    pub async fn last_stamp_at(&mut self, revision: i64) -> Result<i64> {
        self.one(sql!(concat!("SELECT ", last_stamp!()), revision)).await?.field(0)
    }
}

impl WriteTransaction {
    pub async fn record_export(&mut self, revision: i64) -> Result<()> {
        self.run(sql!("INSERT INTO exported_revisions VALUES ($1, $1) ON CONFLICT DO NOTHING", revision))
            .await
            .map(drop)
    }

    /// Deletes revisions superseded over `older_than` ago, except those that [`ReadTransaction::last_stamp_at`] needs.
    pub async fn forget_revisions(&mut self, older_than: Duration) -> Result<()> {
        let text = "DELETE FROM state WHERE stamp = revision AND revision < COALESCE(
            (SELECT revision - 1 FROM state WHERE at >= $1 ORDER BY revision LIMIT 1), (SELECT MAX(revision) FROM state))";
        self.run(sql!(text, self.now - older_than.as_micros() as i64)).await.map(drop)
    }
}
