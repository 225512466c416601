//! Single numbers that the background work keeps between its runs.

use recuse_core::error::Result;

use super::columns::Columns;
use super::transaction::ReadTransaction;
use super::write::WriteTransaction;

#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum Counter {
    /// When this release first opened the database.
    UpgradedAt,
    /// The time before which the last pass of the retention deleted all interactions.
    ExpiredUntil,
    /// How often personal data has been deleted from SQLite since its last `VACUUM`.
    Unvacuumed,
    /// The number of the newest click that has been moved into a log.
    PackedClicks,
    /// The revision up to which the tally has followed the merges.
    TalliedLinks,
}

impl ReadTransaction {
    /// 0 until it is set.
    pub async fn counter(&mut self, counter: Counter) -> Result<i64> {
        let query = sql!("SELECT taken FROM counters WHERE name = $1", counter.to_string());
        Ok(self.first(query, |row| row.field(0)).await?.unwrap_or(0))
    }
}

impl WriteTransaction {
    pub async fn set_counter(&mut self, counter: Counter, value: i64) -> Result<()> {
        let text = "INSERT INTO counters VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET taken = $2";
        self.run(sql!(text, counter.to_string(), value)).await.map(drop)
    }

    /// Notes that personal data was deleted. SQLite overwrites a deleted row, but not the copies left where it once lay.
    pub async fn mark_for_vacuum(&mut self) -> Result<()> {
        if self.dialect.is_sqlite() {
            self.take(&Counter::Unvacuumed.to_string(), 1).await?;
        }
        Ok(())
    }
}
