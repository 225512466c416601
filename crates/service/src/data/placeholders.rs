//! Ids such as `undefined` and `anonymous`, which a client sends when it has none. Taken for real, they pool strangers.

use std::collections::HashSet;

use itertools::Itertools;
use recuse_core::dataset::missing::is_placeholder_id;
use recuse_core::dataset::{Click, UserId};
use recuse_core::error::{Code, Error, Result};
use recuse_store::{ReadTransaction, Store};

pub fn refusal(id: &UserId) -> Error {
    Code::InvalidField
        .because(format!("{:?} is what a client sends for an id that it lacks, and no user's id", id.as_str()))
}

/// The placeholders among `ids`, but for those that are known: an import with `--keep-na` takes them for real.
pub async fn among(read: &mut ReadTransaction, ids: impl Iterator<Item = &UserId> + Send) -> Result<Vec<UserId>> {
    let placeholders = ids.filter(|id| is_placeholder_id(id.as_str())).unique().cloned().collect_vec();
    read.unknown_among(&placeholders).await
}

/// Drops the clicks whose user or item is a placeholder that is not known, as an import skips such rows.
pub async fn drop_from(store: &Store, clicks: &mut Vec<Click>) -> Result<()> {
    if !clicks.iter().any(|click| is_placeholder_id(click.user.as_str()) || is_placeholder_id(click.item.as_str())) {
        return Ok(());
    }
    let mut read = store.read().await?;
    let users: HashSet<UserId> = among(&mut read, clicks.iter().map(|click| &click.user)).await?.into_iter().collect();
    let items =
        clicks.iter().map(|click| &click.item).filter(|id| is_placeholder_id(id.as_str())).unique().collect_vec();
    let real_items = read.item_keys(&items).await?;
    clicks.retain(|Click { user, item, .. }| {
        !users.contains(user) && (!is_placeholder_id(item.as_str()) || real_items.contains_key(item))
    });
    Ok(())
}
