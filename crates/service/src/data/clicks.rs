//! New interactions, committed in groups: the calls that arrive during one commit share the next.

use std::time::Duration;

use itertools::Itertools;
use recuse_core::dataset::{Click, UserId};
use recuse_core::error::{Code, Result};
use recuse_store::{Actor, Idempotency, ReadTransaction, Store, WriteTransaction};
use tokio::sync::{mpsc, oneshot};
use tokio::time::sleep;

use crate::serving::Live;

/// How long an `Idempotency-Key` is remembered.
pub const KEY_RETENTION: Duration = Duration::from_hours(24);
/// Each commit makes the lists wait for a catch-up. So if a replica has answered this many lists during one commit,
/// it has no time to spare, and gathers the next group for longer.
const LISTS_OF_BUSY_REPLICA: u64 = 16;
const BUSY_PAUSE: Duration = Duration::from_millis(25);
/// A group takes no further call once it has this many interactions.
const FULL_GROUP: usize = 2000;
const MAX_WAITING: usize = 1024;

pub struct ClickCall {
    pub clicks: Vec<Click>,
    pub idempotency: Option<Idempotency>,
}

type Call = (ClickCall, oneshot::Sender<Result<usize>>);

pub struct Clicks(mpsc::Sender<Call>);

impl Clicks {
    /// Spawns the task that commits clicks. The task ends when this handle is dropped.
    pub fn start(store: Store, live: Live) -> Self {
        let (sender, receiver) = mpsc::channel(MAX_WAITING);
        tokio::spawn(commit_groups(store, live, receiver));
        Self(sender)
    }

    /// Waits until the clicks are stored, and returns how many were accepted.
    pub async fn add(&self, call: ClickCall) -> Result<usize> {
        let (reply, answer) = oneshot::channel();
        // If the task is gone, the reply is dropped, which is handled below.
        let _ = self.0.send((call, reply)).await;
        answer.await.map_err(|_| Code::Internal.because("the task that stores interactions has stopped"))?
    }
}

async fn commit_groups(store: Store, live: Live, mut receiver: mpsc::Receiver<Call>) {
    while let Some(first) = receiver.recv().await {
        let answered_before = live.answers();
        let mut size = first.0.clicks.len();
        let mut group = vec![first];
        while size < FULL_GROUP
            && let Ok(call) = receiver.try_recv()
        {
            size += call.0.clicks.len();
            group.push(call);
        }

        let (calls, replies): (Vec<_>, Vec<_>) = group.into_iter().unzip();
        let accepted = commit(&store, calls).await;
        for (place, reply) in replies.into_iter().enumerate() {
            // A client that hung up no longer listens.
            let _ =
                reply.send(accepted.as_ref().map_or_else(|error| Err(error.clone()), |answers| answers[place].clone()));
        }
        if size < FULL_GROUP && live.answers() - answered_before >= LISTS_OF_BUSY_REPLICA {
            sleep(BUSY_PAUSE).await;
        }
    }
}

/// Stores a group of calls in one transaction, and returns how many clicks of each were accepted.
async fn commit(store: &Store, mut calls: Vec<ClickCall>) -> Result<Vec<Result<usize>>> {
    let mut write = store.stage(&Actor::service()).await?;
    let may_edit = write.lock_unless_importing().await?;
    match may_edit {
        true => write.merge_deferred_clicks().await?,
        false => write.lock_deferred_clicks().await?,
    }

    drop_late_clicks(&mut write, &mut calls).await?;
    let mut accepted = Vec::new();
    let mut clicks = Vec::new();
    for call in calls {
        let first_answer = match &call.idempotency {
            Some(idempotency) => write.claim_click_key(idempotency, call.clicks.len()).await?,
            None => None,
        };
        accepted.push(first_answer.clone().unwrap_or(Ok(call.clicks.len())));
        clicks.extend(call.clicks.into_iter().filter(|_| first_answer.is_none()));
    }
    match may_edit {
        _ if clicks.is_empty() => {}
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

/// Drops clicks dated before their user's deletion, or in the future. A later click brings the id back as a new user.
async fn drop_late_clicks(read: &mut ReadTransaction, calls: &mut [ClickCall]) -> Result<()> {
    let digests =
        calls.iter().flat_map(|call| &call.clicks).map(|click| &click.user).unique().map(UserId::digest).collect_vec();
    let deleted = read.deletion_times(&digests).await?;
    if !deleted.is_empty() {
        let is_in_time =
            |click: &Click| deleted.get(&click.user.digest()).is_none_or(|&at| click.time > at && !click.is_misdated);
        calls.iter_mut().for_each(|call| call.clicks.retain(is_in_time));
    }
    Ok(())
}
