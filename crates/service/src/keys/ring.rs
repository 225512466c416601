//! The named keys, as a replica knows them.
//!
//! It reads on a connection of its own, so no load, import or catch-up delays the check of a key.

use std::sync::Arc;
use std::time::Duration;

use recuse_core::error::{Code, Result};
use recuse_store::{AccessKey, DirectReader, Store};
use tokio::sync::{Mutex, watch};
use tokio::time::{Instant, timeout};

use crate::trace::Stage;

/// Says whether a caller's key holds among these named keys, for a write that reads them itself.
pub type KeyCheck = Arc<dyn Fn(&[AccessKey]) -> Result<()> + Send + Sync>;

pub struct KeyRing {
    /// The keys last read, including revoked ones.
    latest: watch::Sender<Arc<[AccessKey]>>,
    last_read: Mutex<LastRead>,
    /// How long an answer waits for one read of the database.
    pub(crate) read_timeout: Duration,
}

struct LastRead {
    reader: DirectReader,
    began: Instant,
    outcome: Result<()>,
}

impl KeyRing {
    pub async fn start(store: &Store, read_timeout: Duration) -> Result<Self> {
        let mut reader = store.direct_reader();
        let began = Instant::now();
        let latest = watch::Sender::new(reader.access_keys().await?.into());
        Ok(Self { latest, read_timeout, last_read: Mutex::new(LastRead { reader, began, outcome: Ok(()) }) })
    }

    /// The keys without a trip to the database. They are at least as new as any snapshot that an answer was given.
    pub fn latest(&self) -> Arc<[AccessKey]> {
        self.latest.borrow().clone()
    }

    /// The keys from a read that began after this call did. Callers who wait together share one.
    pub async fn current(&self) -> Result<Arc<[AccessKey]>> {
        let _timer = Stage::Database.start();
        let asked = Instant::now();
        let mut last_read = self.last_read.lock().await;
        if last_read.began <= asked {
            let began = Instant::now();
            let late = |_| Err(Code::Unavailable.because("the database did not answer in time"));
            let keys = timeout(self.read_timeout, last_read.reader.access_keys()).await.unwrap_or_else(late);
            last_read.outcome = keys.map(|keys| drop(self.latest.send_replace(keys.into())));
            last_read.began = began;
        }
        last_read.outcome.clone().map(|()| self.latest())
    }
}
