//! Merges a batch into the stored data. Importing the same files again changes nothing.

use std::collections::{HashMap, HashSet};

use serde::Serialize;
use sqlx::Row;

use super::columns::{Columns, json, pack_history, unpack_history};
use super::events::Subject;
use super::transaction::BATCH_ROWS;
use super::{AttributeRecord, EventKind, Write};
use crate::dataset::{Batch, ItemId, ItemKey, UserDigest, UserId, UserKey, merge};
use crate::error::Result;
use crate::numeric::Progress;

#[derive(Debug, Default, Serialize)]
pub struct ImportSummary {
    pub users: usize,
    pub new_users: usize,
    /// Users in the files who have no interactions, there or stored. Many suggest ids that do not match.
    pub users_without_history: usize,
    pub items: usize,
    pub new_items: usize,
    pub interactions: usize,
    pub new_interactions: usize,
    /// Repeats of a pair, within the files or of what was stored.
    pub merged_interactions: usize,
    pub skipped_low_ratings: usize,
    pub skipped_deleted_users: usize,
    pub attributes: Vec<AttributeRecord>,
    pub notes: Vec<String>,
}

impl Write {
    pub async fn import(&mut self, batch: &Batch, progress: &Progress) -> Result<ImportSummary> {
        let deleted = self.deletions_since(0).await?.into_iter().map(|deletion| deletion.digest).collect();
        let mut summary = self.merge(batch, &deleted, progress).await?;
        for (name, definition) in &batch.attributes {
            self.take_census(name, definition).await?;
        }
        summary.attributes = self.attributes().await?.into_values().collect();
        let lineup = self.lineup().await?;
        for AttributeRecord { name, .. } in summary.attributes.iter().filter(|record| record.census.obstacle.is_some())
        {
            if lineup.in_force().any(|module| module.attribute == *name) {
                summary.notes.push(format!(
                    "`{name}` stays erased, but no other module or model can go live until it has labels again or is withdrawn"
                ));
            }
        }
        self.log(EventKind::DataImported, Subject::default()).await?;
        Ok(summary)
    }

    /// Costs what the batch does, however much is stored. The users in `skipped` are left out.
    pub(super) async fn merge(
        &mut self,
        batch: &Batch,
        skipped: &HashSet<UserDigest>,
        progress: &Progress,
    ) -> Result<ImportSummary> {
        let mut summary = ImportSummary {
            users: batch.users.len(),
            items: batch.items.len(),
            interactions: batch.interactions.len() + batch.rated_too_low,
            skipped_low_ratings: batch.rated_too_low,
            notes: batch.notes.clone(),
            ..ImportSummary::default()
        };
        let items = self.merge_items(batch, &mut summary).await?;
        let users = self.merge_users(batch, &items, skipped, &mut summary, progress).await?;
        self.merge_labels(batch, &users).await?;
        Ok(summary)
    }

    /// Returns the stored key of each of the batch's items.
    async fn merge_items(&mut self, batch: &Batch, summary: &mut ImportSummary) -> Result<Vec<ItemKey>> {
        let (ids, revision): (Vec<&ItemId>, _) = (batch.items.iter().collect(), self.revision);
        let mut known = HashMap::<ItemId, _>::new();
        for part in ids.chunks(BATCH_ROWS) {
            let text = "SELECT item_id, item_key FROM items WHERE item_id IN ({})";
            for row in self.batched(text, 1, part, |query, id| query.bind(id.as_str())).await? {
                known.insert(row.parsed("item_id")?, row.key("item_key")? as usize);
            }
        }
        summary.new_items = ids.len() - known.len();
        let mut unused = self.take("items", summary.new_items).await? as usize..;
        let keys: Vec<ItemKey> =
            ids.iter().filter_map(|&id| known.get(id).copied().or_else(|| unused.next())).map(ItemKey::at).collect();

        let rows: Vec<_> = (0..keys.len())
            .map(|row| (keys[row], ids[row], batch.details.get(&ItemKey::at(row))))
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

    /// Returns the stored key of each of the batch's users who is not skipped.
    async fn merge_users(
        &mut self,
        batch: &Batch,
        items: &[ItemKey],
        skipped: &HashSet<UserDigest>,
        summary: &mut ImportSummary,
        progress: &Progress,
    ) -> Result<Vec<Option<UserKey>>> {
        let (bar, revision) = (progress.bar("storing histories", batch.users.len()), self.revision);
        let (arrivals, mut keys) = (batch.arrivals(), vec![None; batch.users.len()]);
        let wanted: Vec<(usize, &UserId)> =
            batch.users.iter().enumerate().filter(|(_, id)| !skipped.contains(&id.digest())).collect();
        summary.skipped_deleted_users = batch.users.len() - wanted.len();
        for part in wanted.chunks(BATCH_ROWS) {
            let text = "SELECT * FROM users WHERE user_id IN ({})";
            let mut stored = HashMap::<UserId, _>::new();
            for row in self.batched(text, 1, part, |query, (_, id)| query.bind(id.as_str())).await? {
                let history: Vec<_> = unpack_history(row.try_get("history")?).collect();
                stored.insert(row.parsed("user_id")?, (UserKey(row.key("user_key")?), history));
            }
            summary.new_users += part.len() - stored.len();
            let mut unused = self.take("users", part.len() - stored.len()).await? as usize;

            let mut changed = Vec::new();
            for &(row, id) in part {
                let is_new = !stored.contains_key(id);
                let (key, mut history) = stored.remove(id).unwrap_or((UserKey::at(unused), Vec::new()));
                unused += usize::from(is_new);
                let length = history.len();
                let settled: HashSet<ItemKey> =
                    history.iter().filter(|_| batch.untimed).map(|&(item, _)| item).collect();
                let fresh = arrivals[row].iter().map(|&(item, time)| (items[item.row()], time));
                if merge(&mut history, fresh.filter(|(item, _)| !settled.contains(item))) || is_new {
                    changed.push((key, id, pack_history(&history)));
                }
                summary.new_interactions += history.len() - length;
                summary.merged_interactions += arrivals[row].len() - (history.len() - length);
                summary.users_without_history += usize::from(history.is_empty());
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
