//! Merges a visitor into the user whom they turned out to be.

use recuse_core::dataset::UserId;
use recuse_core::error::{Code, Result};
use recuse_store::{Actor, MergedVisitor, Store, Times};

use super::clicks::begin_edit;

/// Moves the visitor's history and labels to the user, and returns how many interactions that were. From now on, a
/// request that lists the visitor covers the user too. Neither needs to be known. Idempotent.
pub async fn merge_visitor(store: &Store, actor: &Actor, visitor: &UserId, user: &UserId) -> Result<usize> {
    if visitor == user {
        return Err(Code::InvalidField.because("from: a user cannot be merged into themselves"));
    }
    let mut write = begin_edit(store, actor).await?;
    let mut merge = write.merge();
    let taken = merge.take_history(visitor).await?;
    let visitor_key = taken.as_ref().map(|&(key, _)| key);
    let moved = taken.as_ref().map_or(0, |(_, feedback)| feedback.len());
    if let Some((visitor_key, feedback)) = taken {
        let user_key = merge.add_users(&[(user, feedback)], Times::Checked).await?[0];
        merge.transaction().move_labels(visitor_key, user_key).await?;
    }
    merge.finish(None).await?;
    write.link_visitor(MergedVisitor { visitor: visitor.digest(), user: user.digest() }, visitor_key).await?;
    write.commit().await?;
    Ok(moved)
}
