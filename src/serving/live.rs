//! Keeps a replica current.
//!
//! One task owns the snapshot. Each answer asks it, and is given the result of a revision read that
//! *began after it asked*, so nothing that committed earlier can be missed. Answers that ask while a
//! read is under way share the next one.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{mpsc, oneshot};

use super::Snapshot;
use crate::error::{Code, Error, Result};
use crate::store::Store;

const REVISION_TIMEOUT: Duration = Duration::from_secs(3);
const LOAD_TIMEOUT: Duration = Duration::from_secs(300);
const MOST_WAITING: usize = 4096;

/// The database cannot be asked. Coverage may have changed, so `last` is good for popular lists only.
#[derive(Clone)]
pub struct Stale {
    pub last: Arc<Snapshot>,
    pub error: Error,
}

impl From<Stale> for Error {
    fn from(stale: Stale) -> Self {
        stale.error
    }
}

type Reply = oneshot::Sender<Result<Arc<Snapshot>, Stale>>;

#[derive(Clone)]
pub struct Live(mpsc::Sender<Reply>);

impl Live {
    /// Loads the first snapshot. The task ends with the last clone.
    pub async fn start(store: Store) -> Result<Self> {
        let first = Snapshot::default().advance(&mut store.read().await?).await?;
        let (sender, receiver) = mpsc::channel(MOST_WAITING);
        tokio::spawn(keep(store, Arc::new(first), receiver));
        Ok(Self(sender))
    }

    pub async fn current(&self) -> Result<Arc<Snapshot>, Stale> {
        let (reply, answer) = oneshot::channel();
        // If the task is gone, the reply is dropped, which is handled below.
        let _ = self.0.send(reply).await;
        let gone = || Stale { last: Arc::default(), error: Code::Internal.because("the snapshot task has stopped") };
        answer.await.unwrap_or_else(|_| Err(gone()))
    }
}

async fn keep(store: Store, mut snapshot: Arc<Snapshot>, mut receiver: mpsc::Receiver<Reply>) {
    let (mut waiting, mut healthy) = (Vec::new(), true);
    while receiver.recv_many(&mut waiting, MOST_WAITING).await > 0 {
        let outcome = refresh(&store, &snapshot).await.map_err(|error| Stale { last: snapshot.clone(), error });
        match &outcome {
            Ok(_) if !healthy => tracing::info!("the database is back"),
            Err(stale) if healthy => tracing::error!(error = %stale.error, "serving only popular lists"),
            _ => {}
        }
        healthy = outcome.is_ok();
        if let Ok(current) = &outcome {
            snapshot = current.clone();
        }
        // A client that hung up no longer listens.
        waiting.drain(..).for_each(|reply| drop(reply.send(outcome.clone())));
    }
}

async fn refresh(store: &Store, snapshot: &Arc<Snapshot>) -> Result<Arc<Snapshot>> {
    let late = |_| Code::Unavailable.because("the database did not answer in time");
    if tokio::time::timeout(REVISION_TIMEOUT, store.revision()).await.map_err(late)?? == snapshot.revision() {
        return Ok(snapshot.clone());
    }
    let load = async { snapshot.advance(&mut store.read().await?).await };
    tokio::time::timeout(LOAD_TIMEOUT, load).await.map_err(late)?.map(Arc::new)
}
