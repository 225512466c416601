use std::time::Duration;

use recuse_core::dataset::{ItemId, UserId};
use recuse_core::error::{Code, Result};
use recuse_store::{Actor, EventKind, Store, WriteTransaction};

use super::clicks::begin_edit;

/// How long a deleted user's id is kept, so that the next export can tell another index to drop it.
const ID_RETENTION: Duration = Duration::from_hours(30 * 24);

/// Deletes a user's id, labels and history. Idempotent. Requests go on covering the id's digest.
pub async fn delete_user(store: &Store, actor: &Actor, id: &UserId) -> Result<()> {
    let mut write = begin_edit(store, actor).await?;
    write.lock_requests().await?;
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

    let exported = write.first_event(EventKind::VectorsExported).await?.is_some();
    write.record_deletion(id, key, exported).await?;
    write.commit().await?;
    store.scrub().await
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
