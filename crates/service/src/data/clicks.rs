//! New interactions, committed in groups: the calls that arrive during one commit share the next.

use std::time::Duration;

use itertools::Itertools;
use recuse_core::dataset::{Click, UserId};
use recuse_core::error::{Code, Result};
use recuse_store::{Actor, ReadTransaction, Store, WriteTransaction};
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, sleep_until};

/// Commits start at least this far apart, since each makes every replica catch up.
const MIN_INTERVAL: Duration = Duration::from_millis(10);
/// A group takes no further call once it has this many interactions.
const FULL_GROUP: usize = 2000;
const MAX_WAITING: usize = 1024;

type Call = (Vec<Click>, oneshot::Sender<Result<usize>>);

pub struct Clicks(mpsc::Sender<Call>);

impl Clicks {
    /// Spawns the task that commits clicks. The task ends when this handle is dropped.
    pub fn start(store: Store) -> Self {
        let (sender, receiver) = mpsc::channel(MAX_WAITING);
        tokio::spawn(commit_groups(store, receiver));
        Self(sender)
    }

    /// Waits until the clicks are stored, and returns how many were accepted.
    pub async fn add(&self, clicks: Vec<Click>) -> Result<usize> {
        let (reply, answer) = oneshot::channel();
        // If the task is gone, the reply is dropped, which is handled below.
        let _ = self.0.send((clicks, reply)).await;
        answer.await.map_err(|_| Code::Internal.because("the task that stores interactions has stopped"))?
    }
}

async fn commit_groups(store: Store, mut receiver: mpsc::Receiver<Call>) {
    while let Some(first) = receiver.recv().await {
        let start = Instant::now();
        let mut size = first.0.len();
        let mut group = vec![first];
        while size < FULL_GROUP
            && let Ok(call) = receiver.try_recv()
        {
            size += call.0.len();
            group.push(call);
        }

        let (calls, replies): (Vec<_>, Vec<_>) = group.into_iter().unzip();
        let accepted = commit(&store, calls).await;
        for (place, reply) in replies.into_iter().enumerate() {
            // A client that hung up no longer listens.
            let _ = reply.send(accepted.as_ref().map(|counts| counts[place]).map_err(Clone::clone));
        }
        sleep_until(start + MIN_INTERVAL).await;
    }
}

/// Stores a group of calls in one transaction, and returns how many clicks of each were accepted.
async fn commit(store: &Store, mut calls: Vec<Vec<Click>>) -> Result<Vec<usize>> {
    let mut write = store.stage(&Actor::service()).await?;
    let may_edit = write.lock_unless_importing().await?;
    match may_edit {
        true => write.merge_deferred_clicks().await?,
        false => write.lock_deferred_clicks().await?,
    }

    drop_late_clicks(&mut write, &mut calls).await?;
    let accepted = calls.iter().map(Vec::len).collect();
    let clicks = calls.into_iter().flatten().collect_vec();
    match may_edit {
        true => write.add_clicks(&clicks).await?,
        false => write.defer_clicks(&clicks).await?,
    }
    write.commit().await?;
    Ok(accepted)
}

/// Begins an edit of the data. The clicks that an import deferred came before the edit, so they are merged first.
pub async fn begin_edit(store: &Store, actor: &Actor) -> Result<WriteTransaction> {
    let mut edit = store.edit(actor).await?;
    edit.merge_deferred_clicks().await?;
    Ok(edit)
}

/// Drops clicks dated before their user's deletion. A later click brings the id back as a new user.
async fn drop_late_clicks(read: &mut ReadTransaction, calls: &mut [Vec<Click>]) -> Result<()> {
    let digests = calls.iter().flatten().map(|click| &click.user).unique().map(UserId::digest).collect_vec();
    let deleted = read.deletion_times(&digests).await?;
    if !deleted.is_empty() {
        let is_in_time = |click: &Click| deleted.get(&click.user.digest()).is_none_or(|&at| click.time > at);
        calls.iter_mut().for_each(|clicks| clicks.retain(is_in_time));
    }
    Ok(())
}
