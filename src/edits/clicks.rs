//! New interactions, committed in groups: the calls that arrive during one commit share the next.

use std::time::Duration;

use recuse_core::dataset::{Dataset, Interaction, UserDigest, UserId};
use recuse_core::error::{Code, Result};
use recuse_store::{Actor, ReadTransaction, Store, WriteTransaction};
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, sleep_until};

/// Commits start at least this far apart, since each makes every replica catch up.
const MIN_INTERVAL: Duration = Duration::from_millis(10);
/// A group takes no further call once it has this many interactions.
const FULL_GROUP: usize = 2000;
const MAX_WAITING: usize = 1024;

type Call = (Dataset, oneshot::Sender<Result<usize>>);

pub struct Clicks(mpsc::Sender<Call>);

impl Clicks {
    /// Its task ends when it is dropped.
    pub fn start(store: Store) -> Self {
        let (sender, receiver) = mpsc::channel(MAX_WAITING);
        tokio::spawn(commit_groups(store, receiver));
        Self(sender)
    }

    /// Returns, once they are stored, how many it took.
    pub async fn add(&self, interactions: Dataset) -> Result<usize> {
        let (reply, answer) = oneshot::channel();
        // If the task is gone, the reply is dropped, which is handled below.
        let _ = self.0.send((interactions, reply)).await;
        answer.await.map_err(|_| Code::Internal.because("the task that stores interactions has stopped"))?
    }
}

async fn commit_groups(store: Store, mut receiver: mpsc::Receiver<Call>) {
    while let Some(first) = receiver.recv().await {
        let start = Instant::now();
        let mut size = first.0.interactions.len();
        let mut group = vec![first];
        while size < FULL_GROUP
            && let Ok(call) = receiver.try_recv()
        {
            size += call.0.interactions.len();
            group.push(call);
        }

        let (calls, replies): (Vec<_>, Vec<_>) = group.into_iter().unzip();
        let accepted = commit(&store, &calls).await;
        for (place, reply) in replies.into_iter().enumerate() {
            // A client that hung up no longer listens.
            let _ = reply.send(accepted.as_ref().map(|counts| counts[place]).map_err(Clone::clone));
        }
        sleep_until(start + MIN_INTERVAL).await;
    }
}

/// Returns how many it took of each call.
async fn commit(store: &Store, calls: &[Dataset]) -> Result<Vec<usize>> {
    let mut write = store.stage(&Actor::nobody()).await?;
    let may_edit = write.lock_unless_importing().await?;
    match may_edit {
        true => merge_deferred(&mut write).await?,
        false => write.hold_up_requests().await?,
    }

    let (together, accepted) = without_late_ones(&mut write, calls).await?;
    match may_edit {
        true => write.merge(&together, None).await?,
        false => write.defer_clicks(&together).await?,
    }
    write.commit().await?;
    Ok(accepted)
}

/// Begins an edit of the data. The clicks that an import made wait came before it.
pub async fn begin_edit(store: &Store, actor: &Actor) -> Result<WriteTransaction> {
    let mut edit = store.edit(actor).await?;
    merge_deferred(&mut edit).await?;
    Ok(edit)
}

pub(super) async fn merge_deferred(edit: &mut WriteTransaction) -> Result<()> {
    let deferred = edit.take_deferred_clicks().await?;
    if deferred.interactions.is_empty() { Ok(()) } else { edit.merge(&deferred, None).await }
}

/// Also returns how many it kept of each call. An interaction that is dated before its user's deletion comes late, and
/// must not revive them. A later one brings the id back as a new user, with a new key.
async fn without_late_ones(read: &mut ReadTransaction, calls: &[Dataset]) -> Result<(Dataset, Vec<usize>)> {
    let digests: Vec<UserDigest> = calls.iter().flat_map(|call| &call.users).map(UserId::digest).collect();
    let deleted = read.deletion_times(&digests).await?;

    let mut together = Dataset::default();
    let mut accepted = vec![0; calls.len()];
    for (call, accepted) in calls.iter().zip(&mut accepted) {
        for one in &call.interactions {
            let user = &call.users[one.user.row()];
            if deleted.get(&user.digest()).is_none_or(|&at| one.time > at) {
                let user = together.user(user.as_str())?;
                let item = together.item(call.items[one.item.row()].as_str())?;
                together.interactions.push(Interaction { user, item, ..*one });
                *accepted += 1;
            }
        }
    }
    Ok((together, accepted))
}
