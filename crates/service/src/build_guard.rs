//! Keeps the receipts of deletions pending while a training or a fit may hold those people.

use recuse_core::error::Result;
use recuse_store::{Actor, BuildId, Store, WriteTransaction};
use tokio_util::sync::{CancellationToken, DropGuard};

/// One build under way. Dropping it ends the build, so it must live until its result is stored.
pub struct BuildGuard {
    id: BuildId,
    _alive: DropGuard,
}

impl BuildGuard {
    /// It must come before the build reads any data.
    pub async fn begin(store: &Store) -> Result<Self> {
        let mut write = store.write(&Actor::service()).await?;
        let id = write.begin_build().await?;
        write.commit().await?;

        let ended = CancellationToken::new();
        tokio::spawn(keep_alive(store.clone(), id, ended.clone()));
        Ok(Self { id, _alive: ended.drop_guard() })
    }

    /// Ends the build in the transaction that stores its result. Fails if a receipt may have passed the build over.
    pub async fn finish(&self, write: &mut WriteTransaction) -> Result<()> {
        write.lock_requests().await?;
        write.renew_build(self.id).await?;
        write.end_build(self.id).await
    }
}

async fn keep_alive(store: Store, id: BuildId, ended: CancellationToken) {
    loop {
        let is_alive = ended.run_until_cancelled(tokio::time::sleep(BuildId::RENEWAL_INTERVAL)).await.is_some();
        let report = async {
            let mut write = store.write(&Actor::service()).await?;
            if is_alive {
                write.renew_build(id).await?
            } else {
                write.end_build(id).await?
            }
            write.commit().await
        };
        // If the term runs out, `finish` decides what follows.
        if let Err(error) = report.await {
            tracing::debug!(%error, "a build could not report");
        }
        if !is_alive {
            return;
        }
    }
}
