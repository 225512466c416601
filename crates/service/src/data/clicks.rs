//! New interactions, committed in groups: the calls that arrive during one commit share the next.

use std::iter::zip;
use std::time::Duration;

use itertools::Itertools;
use recuse_core::dataset::Click;
use recuse_core::error::{Code, Result};
use recuse_store::{Idempotency, Store};
use tokio::sync::{mpsc, oneshot};

use super::placeholders;
use crate::keys::KeyCheck;
use crate::trace::Stage;

/// How long an `Idempotency-Key` is remembered.
pub const KEY_RETENTION: Duration = Duration::from_hours(24);
/// A group takes no further call once it has this many interactions.
const FULL_GROUP: usize = 2000;
const MAX_WAITING: usize = 1024;

pub struct ClickCall {
    pub clicks: Vec<Click>,
    pub idempotency: Option<Idempotency>,
    /// Run on the keys that the commit reads. The clicks are stored only if it passes.
    pub key_check: KeyCheck,
}

type Call = (ClickCall, oneshot::Sender<Result<usize>>);

pub struct Clicks {
    store: Store,
    calls: mpsc::Sender<Call>,
}

impl Clicks {
    /// Spawns the task that commits clicks. The task ends when this handle is dropped.
    pub fn start(store: Store) -> Self {
        let (calls, receiver) = mpsc::channel(MAX_WAITING);
        tokio::spawn(commit_groups(store.clone(), receiver));
        Self { store, calls }
    }

    /// Waits until the clicks are stored, and returns how many were accepted.
    pub async fn add(&self, mut call: ClickCall) -> Result<usize> {
        let _timer = Stage::Database.start();
        placeholders::drop_from(&self.store, &mut call.clicks).await?;
        let (reply, answer) = oneshot::channel();
        // If the task is gone, the reply is dropped, which is handled below.
        let _ = self.calls.send((call, reply)).await;
        answer.await.map_err(|_| Code::Internal.because("the task that stores interactions has stopped"))?
    }
}

async fn commit_groups(store: Store, mut receiver: mpsc::Receiver<Call>) {
    while let Some(first) = receiver.recv().await {
        let mut size = first.0.clicks.len();
        let mut group = vec![first];
        while size < FULL_GROUP
            && let Ok(call) = receiver.try_recv()
        {
            size += call.0.clicks.len();
            group.push(call);
        }

        let (calls, replies): (Vec<_>, Vec<_>) = group.into_iter().unzip();
        let accepted = commit(&store, &calls).await;
        for (place, reply) in replies.into_iter().enumerate() {
            // A client that hung up no longer listens.
            let _ =
                reply.send(accepted.as_ref().map_or_else(|error| Err(error.clone()), |answers| answers[place].clone()));
        }
    }
}

/// Stores a group of calls in one transaction, and returns how many clicks of each were accepted.
async fn commit(store: &Store, calls: &[ClickCall]) -> Result<Vec<Result<usize>>> {
    let (mut write, keys) = store.take_clicks().await?;
    // The answers of the calls that store nothing: those that are refused, and repeats.
    let mut settled = Vec::new();
    for ClickCall { clicks, idempotency, key_check } in calls {
        settled.push(match (key_check(&keys), idempotency) {
            (Err(refusal), _) => Some(Err(refusal)),
            (Ok(()), Some(idempotency)) => write.claim_click_key(idempotency, clicks.len()).await?,
            (Ok(()), None) => None,
        });
    }

    let new = zip(calls, &settled).map(|(call, answer)| if answer.is_some() { &[][..] } else { &call.clicks });
    let accepted = write.add_clicks(&new.collect_vec()).await?;
    let mut answers = Vec::new();
    for (call, (answer, accepted)) in zip(calls, zip(settled, accepted)) {
        if let Some(idempotency) =
            call.idempotency.as_ref().filter(|_| answer.is_none() && accepted < call.clicks.len())
        {
            write.set_click_answer(idempotency, accepted).await?;
        }
        answers.push(answer.unwrap_or(Ok(accepted)));
    }
    write.commit().await?;
    Ok(answers)
}
