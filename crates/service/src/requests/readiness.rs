//! Whether this process could take an objection now.

use std::time::Duration;

use recuse_store::{Actor, Store};
use tokio::sync::Mutex;
use tokio::time::timeout;

const TIMEOUT: Duration = Duration::from_secs(3);

/// Trials take turns, so that however many ask, at most one stands before an objection.
#[derive(Default)]
pub struct Readiness(Mutex<()>);

impl Readiness {
    /// Begins a write as an objection would, with its connection and its lock, and changes nothing.
    pub async fn takes_objections(&self, store: &Store) -> bool {
        let trial = async {
            let _turn = self.0.lock().await;
            store.write(&Actor::service()).await
        };
        matches!(timeout(TIMEOUT, trial).await, Ok(Ok(_)))
    }
}
