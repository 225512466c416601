//! The one rule for how the ids in a file are spelt.
//!
//! A reader gives an id in its usual spelling, such as `501` for `501.0`. But an id that the database knows as the
//! file writes it keeps that spelling. Both functions return those ids, each with its position.

use std::collections::HashSet;
use std::str::FromStr;

use itertools::Itertools;
use recuse_core::dataset::{ItemId, Spellings, UserId};
use recuse_core::error::Result;
use recuse_store::ReadTransaction;

/// The user ids that are known as written. Deleted users count: they must stay deleted, and keep their objections.
pub async fn users_kept_as_written(read: &mut ReadTransaction, written: &Spellings) -> Result<Vec<(usize, UserId)>> {
    let mut users = parsed::<UserId>(written);
    let unknown = read.unknown_among(&users.iter().map(|(_, id)| id.clone()).collect_vec()).await?;
    let deleted = read.deletion_times(&unknown.iter().map(UserId::digest).collect_vec()).await?;
    let strangers: HashSet<UserId> = unknown.into_iter().filter(|id| !deleted.contains_key(&id.digest())).collect();
    users.retain(|(_, id)| !strangers.contains(id));
    Ok(users)
}

pub async fn items_kept_as_written(read: &mut ReadTransaction, written: &Spellings) -> Result<Vec<(usize, ItemId)>> {
    let mut items = parsed::<ItemId>(written);
    let stored = read.item_keys(&items.iter().map(|(_, id)| id).collect_vec()).await?;
    items.retain(|(_, id)| stored.contains_key(id));
    Ok(items)
}

fn parsed<Id: FromStr>(written: &Spellings) -> Vec<(usize, Id)> {
    written.iter().filter_map(|(&position, text)| Some((position, text.parse().ok()?))).collect()
}
