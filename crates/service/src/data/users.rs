use std::time::Duration;

use recuse_core::dataset::{ItemId, UserId};
use recuse_core::error::{Code, Result};
use recuse_store::{Actor, EventKind, LedgerDeletion, ReadTransaction, Store, WriteTransaction};

use super::clicks::begin_edit;

/// How long a deleted user's id is kept, so that the next export can tell another index to drop it.
const ID_RETENTION: Duration = Duration::from_hours(30 * 24);

/// Deletes a user's id, labels and history. Idempotent. Requests go on covering the id's digest.
pub async fn delete_user(store: &Store, actor: &Actor, id: &UserId) -> Result<()> {
    let mut write = begin_deletion(store, actor).await?;
    let key = write.drop_user(id).await?;
    let listed = write.drop_listed_id(id.digest()).await?;
    if key.is_none() && !write.deletion_times(&[id.digest()]).await?.is_empty() {
        write.commit().await?;
        return store.scrub().await;
    }
    // A user whom only a request knew is recorded too: an import must not bring them in.
    if key.is_none() && !listed {
        return Err(Code::NotFound.because("there is no such user"));
    }

    let kept_id = id_to_keep(&mut write, Some(id)).await?;
    write.record_deletion(id.digest(), key, kept_id, None).await?;
    write.commit().await?;
    store.scrub().await
}

/// Repeats a deletion from a ledger. `id` is `None` if the database holds it nowhere.
pub async fn delete_by_digest(
    store: &Store,
    actor: &Actor,
    deletion: &LedgerDeletion,
    id: Option<&UserId>,
) -> Result<()> {
    let mut write = begin_deletion(store, actor).await?;
    let key = match id {
        Some(id) => write.drop_user(id).await?,
        None => None,
    };
    write.drop_listed_id(deletion.digest).await?;
    let kept_id = id_to_keep(&mut write, id).await?;
    write.record_deletion(deletion.digest, key, kept_id, Some(deletion.at)).await?;
    write.commit().await
}

/// Takes every lock, since a user is in the data, the deferred clicks and the requests.
///
/// It never waits for a sync while it holds the data, nor for an import while it holds the lists.
async fn begin_deletion(store: &Store, actor: &Actor) -> Result<WriteTransaction> {
    loop {
        let mut write = begin_edit(store, actor).await?;
        if write.try_to_relist().await? {
            write.lock_deferred_clicks().await?;
            write.lock_requests().await?;
            return Ok(write);
        }
        drop(write);
        store.relist(actor).await?.commit().await?;
    }
}

/// The id is kept for a while only if an export may hold it.
async fn id_to_keep<'a>(read: &mut ReadTransaction, id: Option<&'a UserId>) -> Result<Option<&'a UserId>> {
    Ok(read.first_event(EventKind::VectorsExported).await?.and(id))
}

pub async fn forget_old_ids(write: &mut WriteTransaction) -> Result<()> {
    write.clear_deleted_ids(ID_RETENTION).await
}

/// Deletes one interaction, so that the item can be recommended to the user again. Idempotent.
pub async fn delete_interaction(store: &Store, actor: &Actor, user: &UserId, item: &ItemId) -> Result<()> {
    let mut write = begin_edit(store, actor).await?;
    write.delete_interaction(user, item).await?;
    write.commit().await
}
