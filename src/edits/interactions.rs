use recuse_core::dataset::{ItemId, UserId};
use recuse_core::error::Result;
use recuse_store::{Actor, Store};

use super::clicks::begin_edit;

/// Repeatable. The item can then be listed for the user again.
pub async fn delete_interaction(store: &Store, actor: &Actor, user: &UserId, item: &ItemId) -> Result<()> {
    let mut write = begin_edit(store, actor).await?;
    write.delete_interaction(user, item).await?;
    write.commit().await
}
