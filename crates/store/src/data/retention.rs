//! Events that are too old to be kept.

use recuse_core::dataset::{UserDigest, UserKey};
use recuse_core::error::Result;

use super::logs::unpack;
use crate::db::columns::Columns;
use crate::db::transaction::{CHUNK_ROWS, ReadTransaction};

/// Those of one part of the users who have events from before some time.
#[derive(Default)]
pub struct Expiring {
    pub users: Vec<UserDigest>,
    /// Where the next part starts. `None` after the last.
    pub next: Option<UserKey>,
}

impl ReadTransaction {
    /// Events from before this time, in microseconds since 1970, have expired. None has if there is no retention.
    pub async fn retention_cutoff(&mut self) -> Result<i64> {
        match self.settings().await?.retention_days {
            Some(retention) => Ok((self.current_time().await? - retention.span()).timestamp_micros()),
            None => Ok(i64::MIN),
        }
    }

    /// Looks through one part of the users, from the key `start` on. `time` is in microseconds since 1970.
    pub async fn expiring(&mut self, start: UserKey, time: i64) -> Result<Expiring> {
        let text = "SELECT user_key, digest, log FROM users WHERE user_key >= $1 ORDER BY user_key LIMIT $2";
        let mut found = Expiring::default();
        for row in self.rows(sql!(text, i64::from(start.0), CHUNK_ROWS as i64)).await? {
            let has_old = unpack(row.field("log")?)?.first().is_some_and(|oldest| oldest.time < time);
            found.users.extend(has_old.then(|| row.parsed::<UserDigest>("digest")).transpose()?);
            found.next = Some(UserKey(row.key("user_key")? + 1));
        }
        Ok(found)
    }
}
