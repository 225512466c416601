//! Merges a data set into the stored data. Importing the same files again changes nothing.

use std::collections::{HashMap, HashSet};

use recuse_core::dataset::{Dataset, ItemId, ItemKey, UserDigest, UserId, UserKey, merge};
use recuse_core::error::Result;
use recuse_core::progress::Progress;

use crate::columns::{Columns, json, pack_history, unpack_history};
use crate::event_kinds::EventKind;
use crate::events::Subject;
use crate::transaction::{BATCH_ROWS, WriteTransaction};

/// What a merge did.
#[derive(Debug, Default)]
pub struct MergeCounts {
    pub new_users: usize,
    /// Users in the data set who have no interactions, there or stored.
    pub users_without_history: usize,
    pub skipped_users: usize,
    pub new_items: usize,
    pub new_interactions: usize,
    /// Repeats of a pair, within the data set or of what was stored.
    pub merged_interactions: usize,
}

impl WriteTransaction {
    /// Costs what the data set does, however much is stored. The users in `skipped` are left out.
    pub async fn merge(
        &mut self,
        dataset: &Dataset,
        skipped: &HashSet<UserDigest>,
        event: EventKind,
        progress: &Progress,
    ) -> Result<MergeCounts> {
        let mut counts = MergeCounts::default();
        let items = self.merge_items(dataset, &mut counts).await?;
        let users = self.merge_users(dataset, &items, skipped, &mut counts, progress).await?;
        self.merge_labels(dataset, &users).await?;
        self.log(event, Subject::default()).await?;
        Ok(counts)
    }

    /// The item must have been merged in this transaction, which is how replicas learn of the change.
    pub async fn set_hidden(&mut self, id: &ItemId, hidden: bool) -> Result<()> {
        self.run(sql!("UPDATE items SET hidden = $2 WHERE item_id = $1", id.as_str(), i64::from(hidden)))
            .await
            .map(drop)
    }

    /// Returns the stored key of each of the data set's items.
    async fn merge_items(&mut self, dataset: &Dataset, counts: &mut MergeCounts) -> Result<Vec<ItemKey>> {
        let ids: Vec<&ItemId> = dataset.items.iter().collect();
        let revision = self.revision;
        let mut known = HashMap::<ItemId, _>::new();
        for part in ids.chunks(BATCH_ROWS) {
            let text = "SELECT item_id, item_key FROM items WHERE item_id IN ({})";
            for row in self.batched(text, 1, part, |query, id| query.bind(id.as_str())).await? {
                known.insert(row.parsed("item_id")?, row.key("item_key")? as usize);
            }
        }
        counts.new_items = ids.len() - known.len();
        let mut unused = self.take("items", counts.new_items).await? as usize..;
        let keys: Vec<ItemKey> =
            ids.iter().filter_map(|&id| known.get(id).copied().or_else(|| unused.next())).map(ItemKey::at).collect();

        let rows: Vec<_> = (0..keys.len())
            .map(|row| (keys[row], ids[row], dataset.details.get(&ItemKey::at(row))))
            .filter(|(_, id, details)| !known.contains_key(*id) || details.is_some())
            .map(|(key, id, details)| (key, id, details.cloned().unwrap_or_default()))
            .collect();
        let text = "INSERT INTO items (item_key, item_id, changed_revision, title, categories) VALUES {}
                    ON CONFLICT (item_key) DO UPDATE SET changed_revision = excluded.changed_revision,
                    title = COALESCE(excluded.title, items.title), categories = COALESCE(excluded.categories, items.categories)";
        self.batched(text, 5, &rows, |query, (key, id, details)| {
            let categories = details.categories.as_ref().map(json);
            query.bind(i64::from(key.0)).bind(id.as_str()).bind(revision).bind(details.title.clone()).bind(categories)
        })
        .await?;
        Ok(keys)
    }

    /// Returns the stored key of each of the data set's users who is not skipped.
    async fn merge_users(
        &mut self,
        dataset: &Dataset,
        items: &[ItemKey],
        skipped: &HashSet<UserDigest>,
        counts: &mut MergeCounts,
        progress: &Progress,
    ) -> Result<Vec<Option<UserKey>>> {
        let bar = progress.bar("storing histories", dataset.users.len());
        let revision = self.revision;
        let arrivals = dataset.arrivals();
        let mut keys = vec![None; dataset.users.len()];
        let wanted: Vec<(usize, &UserId)> =
            dataset.users.iter().enumerate().filter(|(_, id)| !skipped.contains(&id.digest())).collect();
        counts.skipped_users = dataset.users.len() - wanted.len();
        for part in wanted.chunks(BATCH_ROWS) {
            let text = "SELECT * FROM users WHERE user_id IN ({})";
            let mut stored = HashMap::<UserId, _>::new();
            for row in self.batched(text, 1, part, |query, (_, id)| query.bind(id.as_str())).await? {
                let history: Vec<_> = unpack_history(row.field("history")?).collect();
                stored.insert(row.parsed("user_id")?, (UserKey(row.key("user_key")?), history));
            }
            counts.new_users += part.len() - stored.len();
            let mut unused = self.take("users", part.len() - stored.len()).await? as usize;

            let mut changed = Vec::new();
            for &(row, id) in part {
                let is_new = !stored.contains_key(id);
                let (key, mut history) = stored.remove(id).unwrap_or((UserKey::at(unused), Vec::new()));
                unused += usize::from(is_new);
                let length = history.len();
                let settled: HashSet<ItemKey> =
                    history.iter().filter(|_| dataset.untimed).map(|&(item, _)| item).collect();
                let fresh = arrivals[row].iter().map(|&(item, time)| (items[item.row()], time));
                if merge(&mut history, fresh.filter(|(item, _)| !settled.contains(item))) || is_new {
                    changed.push((key, id, pack_history(&history)));
                }
                counts.new_interactions += history.len() - length;
                counts.merged_interactions += arrivals[row].len() - (history.len() - length);
                counts.users_without_history += usize::from(history.is_empty());
                keys[row] = Some(key);
            }
            let text = "INSERT INTO users VALUES {} ON CONFLICT (user_key) DO UPDATE SET
                        changed_revision = excluded.changed_revision, history = excluded.history";
            self.batched(text, 4, &changed, |query, (key, id, history)| {
                query.bind(i64::from(key.0)).bind(id.as_str()).bind(revision).bind(history.as_slice())
            })
            .await?;
            bar.inc(part.len() as u64);
        }
        Ok(keys)
    }
}
