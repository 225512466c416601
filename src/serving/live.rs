//! Keeps a replica current.
//!
//! One task owns the snapshot. Each answer asks it, and is given the result of a revision read that
//! *began after it asked*, so nothing that committed earlier can be missed. Answers that ask while a
//! read is under way share the next one.

use std::sync::Arc;
use std::time::Duration;

use recuse_core::error::{Code, Result};
use recuse_store::{RevisionReader, Store};
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;

use super::snapshot::Snapshot;

const REVISION_TIMEOUT: Duration = Duration::from_secs(3);
const LOAD_TIMEOUT: Duration = Duration::from_secs(300);
/// An answer waits this long for changes to load, and once one has waited in vain, far less.
const PATIENCE: Duration = Duration::from_secs(10);
const OUTAGE_PATIENCE: Duration = Duration::from_millis(500);
const MAX_WAITING: usize = 4096;

type Reply = oneshot::Sender<Arc<Snapshot>>;

#[derive(Clone)]
pub struct Live(mpsc::Sender<Reply>);

impl Live {
    /// Loads the first snapshot. The task ends with the last clone.
    pub async fn start(store: Store) -> Result<Self> {
        let first = Snapshot::default().advance(&mut store.read().await?).await?;
        let (sender, receiver) = mpsc::channel(MAX_WAITING);
        tokio::spawn(keep(store.apart(), Arc::new(first), receiver));
        Ok(Self(sender))
    }

    /// If the revision cannot be learnt, the snapshot is a stale one, which serves no vector.
    pub async fn current(&self) -> Arc<Snapshot> {
        let (reply, answer) = oneshot::channel();
        // If the task is gone, the reply is dropped, which is handled below.
        let _ = self.0.send(reply).await;
        let gone = |_| Snapshot::default().stale(Code::Internal.because("the snapshot task has stopped")).into();
        answer.await.unwrap_or_else(gone)
    }
}

async fn keep(store: Store, mut snapshot: Arc<Snapshot>, mut receiver: mpsc::Receiver<Reply>) {
    let mut reader = store.revision_reader();
    let mut waiting = Vec::new();
    let mut stale = None;
    // A client that hung up no longer listens.
    let answer = |waiting: &mut Vec<Reply>, with: &Arc<Snapshot>| {
        waiting.drain(..).for_each(|reply| drop(reply.send(with.clone())))
    };
    while receiver.recv_many(&mut waiting, MAX_WAITING).await > 0 {
        let mut attempt = std::pin::pin!(refresh(&store, &mut reader, snapshot.clone()));
        let outcome = loop {
            if let Ok(outcome) = timeout(if stale.is_some() { OUTAGE_PATIENCE } else { PATIENCE }, &mut attempt).await {
                break outcome;
            }
            let stale = stale.get_or_insert_with(|| {
                tracing::warn!("serving only popular lists until the changes are loaded");
                Arc::new(snapshot.stale(Code::Unavailable.because("this replica is catching up with the database")))
            });
            waiting.extend(std::iter::from_fn(|| receiver.try_recv().ok()));
            answer(&mut waiting, stale);
        };
        match outcome {
            Ok(current) => {
                stale.take().inspect(|_| tracing::info!("this replica is current again"));
                snapshot = current;
            }
            Err(error) if stale.is_none() => {
                tracing::error!(%error, "serving only popular lists");
                stale = Some(Arc::new(snapshot.stale(error)));
            }
            Err(_) => {}
        }
        answer(&mut waiting, stale.as_ref().unwrap_or(&snapshot));
    }
}

async fn refresh(store: &Store, reader: &mut RevisionReader, snapshot: Arc<Snapshot>) -> Result<Arc<Snapshot>> {
    let late = |_| Code::Unavailable.because("the database did not answer in time");
    if timeout(REVISION_TIMEOUT, reader.is_current(snapshot.state())).await.map_err(late)?? {
        return Ok(snapshot);
    }
    let load = async { snapshot.advance(&mut store.read().await?).await };
    timeout(LOAD_TIMEOUT, load).await.map_err(late)?.map(Arc::new)
}
