//! The signs that a list of objections is damaged, so that a sync would end real ones.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use recuse_core::dataset::UserId;
use recuse_core::error::{Code, Error, Result};
use recuse_core::name::Name;
use recuse_core::text::skeleton;
use recuse_store::Store;

use super::synced::{ChangeKind, Synced};

const MAX_EXAMPLES: usize = 5;

/// `users` are those on the list, and `unknown` those of them that are not stored.
pub async fn doubts(
    store: &Store,
    source: &Name,
    synced: &Synced,
    users: &[UserId],
    unknown: &[UserId],
) -> Result<Vec<Error>> {
    let Synced { removed, unchanged, .. } = *synced;
    let mut doubts = Vec::new();
    if removed > unchanged {
        let empty = if users.is_empty() { "is empty, and " } else { "" };
        let all = removed + unchanged;
        doubts.push(
            Code::WouldRemoveMost
                .because(format!("the list {empty}would remove {removed} of the {all} objections of `{source}`")),
        );
    }

    let mut read = store.read().await?;
    let deleted = read.deletion_times(&unknown.iter().map(UserId::digest).collect_vec()).await?;
    let strangers: HashSet<&UserId> = unknown.iter().filter(|id| !deleted.contains_key(&id.digest())).collect();
    let changed = |kind| {
        synced.changes.iter().filter(move |change| change.kind == kind).filter_map(|change| change.user.as_ref())
    };
    let new_strangers: HashMap<String, &UserId> =
        changed(ChangeKind::Added).filter(|id| strangers.contains(id)).map(|id| (skeleton(id.as_str()), id)).collect();
    if new_strangers.is_empty() {
        return Ok(doubts);
    }

    let stored = read.all_users().await?;
    let near_miss = |real: &UserId| {
        let &sent = new_strangers.get(&skeleton(real.as_str())).filter(|&&sent| sent != real)?;
        Some(format!("{:?} for {:?}", sent.as_str(), real.as_str()))
    };
    let near_misses = changed(ChangeKind::Removed)
        .chain(stored.iter().map(|user| &user.id))
        .filter_map(near_miss)
        .unique()
        .collect_vec();
    if !near_misses.is_empty() {
        let examples = near_misses.iter().take(MAX_EXAMPLES).join(", ");
        doubts.push(Code::UnknownIds.because(format!(
            "{} unknown ids are near misses of known ones, such as {examples}, as if a spreadsheet had changed them",
            near_misses.len()
        )));
    } else if strangers.len() == users.len() {
        let examples = users.iter().take(MAX_EXAMPLES).map(|id| format!("{:?}", id.as_str())).join(", ");
        doubts.push(
            Code::UnknownIds
                .because(format!("none of the list's ids is known, such as {examples}, so it would protect nobody")),
        );
    }
    Ok(doubts)
}
