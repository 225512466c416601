use std::collections::HashSet;

use recuse_core::dataset::{Dataset, ItemId, UserDigest, UserId};
use recuse_core::error::Result;
use recuse_core::progress::Progress;
use recuse_store::{Actor, EventKind, Store};

/// Returns how many it took. One that is dated before its user's deletion comes late, and must not revive them.
/// A later one brings the id back as a new user, with a new key.
pub async fn add_interactions(store: &Store, actor: &Actor, mut dataset: Dataset) -> Result<usize> {
    let digests: Vec<UserDigest> = dataset.users.iter().map(UserId::digest).collect();
    let mut write = store.write(actor).await?;
    let deleted = write.deletion_times(&digests).await?;
    dataset.interactions.retain(|one| deleted.get(&digests[one.user.row()]).is_none_or(|&at| one.time > at));

    let mut still_deleted: HashSet<UserDigest> = deleted.into_keys().collect();
    for one in &dataset.interactions {
        still_deleted.remove(&digests[one.user.row()]);
    }
    write.merge(&dataset, &still_deleted, EventKind::InteractionsAdded, &Progress::default()).await?;
    write.commit().await?;
    Ok(dataset.interactions.len())
}

/// Repeatable. The item can then be listed for the user again.
pub async fn delete_interaction(store: &Store, actor: &Actor, user: &UserId, item: &ItemId) -> Result<()> {
    let mut write = store.write(actor).await?;
    write.delete_interaction(user, item).await?;
    write.commit().await
}
