//! Merges a batch into the stored data. Importing the same files again changes nothing.

use std::collections::HashMap;

use serde::Serialize;
use sqlx::Row;

use super::columns::{Columns, json, pack_history, unpack_history};
use super::events::Subject;
use super::transaction::BATCH_ROWS;
use super::{AttributeRecord, EventKind, Write};
use crate::dataset::{Batch, Census, ItemKey, UserId, UserKey, merge};
use crate::error::{Code, Result};
use crate::numeric::Progress;

#[derive(Debug, Default, Serialize)]
pub struct ImportSummary {
    pub users: usize,
    pub new_users: usize,
    /// Users in the users table who have no interactions, here or stored. Many suggest ids that do not match.
    pub users_without_history: usize,
    pub items: usize,
    pub new_items: usize,
    pub interactions: usize,
    /// The rest were repeats, within the files or of what was stored.
    pub new_interactions: usize,
    pub attributes: Vec<AttributeRecord>,
    pub notes: Vec<String>,
}

impl Write {
    pub async fn import(&mut self, batch: &Batch, progress: &Progress) -> Result<ImportSummary> {
        let mut summary = ImportSummary {
            users: batch.users.len(),
            items: batch.items.len(),
            interactions: batch.interactions.len(),
            notes: batch.notes.clone(),
            ..ImportSummary::default()
        };
        let items = self.merge_items(batch, &mut summary).await?;
        let users = self.merge_users(batch, &items, &mut summary, progress).await?;
        self.merge_labels(batch, &users).await?;
        summary.attributes = self.attributes().await?.into_values().collect();
        let lineup = self.lineup().await?;
        for AttributeRecord { name, .. } in summary.attributes.iter().filter(|record| record.census.obstacle.is_some())
        {
            if lineup.in_force().any(|module| module.attribute == *name) {
                summary.notes.push(format!("`{name}` stays erased, but no other module or model can go live until it has labels again or is withdrawn"));
            }
        }
        self.run(sql!("UPDATE state SET data_revision = $1", self.revision)).await?;
        self.log(EventKind::DataImported, Subject::default()).await?;
        Ok(summary)
    }

    /// Returns the stored key of each of the batch's items.
    async fn merge_items(&mut self, batch: &Batch, summary: &mut ImportSummary) -> Result<Vec<ItemKey>> {
        let known: HashMap<_, _> = self.items().await?.into_iter().map(|(id, _)| id).zip(0..).collect();
        let mut unused = known.len()..;
        let keys: Vec<ItemKey> = batch
            .items
            .iter()
            .filter_map(|id| known.get(id).copied().or_else(|| unused.next()))
            .map(ItemKey::at)
            .collect();
        summary.new_items = unused.start - known.len();

        let rows: Vec<_> = (0..keys.len())
            .map(|row| (keys[row], &batch.items[row], batch.details.get(&ItemKey::at(row))))
            .filter(|(key, _, details)| key.row() >= known.len() || details.is_some())
            .map(|(key, id, details)| (key, id, details.cloned().unwrap_or_default()))
            .collect();
        let text = "INSERT INTO items VALUES {} ON CONFLICT (item_key) DO UPDATE SET
                    title = COALESCE(excluded.title, items.title), categories = COALESCE(excluded.categories, items.categories)";
        self.batched(text, 4, &rows, |query, (key, id, details)| {
            let categories = details.categories.as_ref().map(json);
            query.bind(i64::from(key.0)).bind(id.as_str()).bind(details.title.clone()).bind(categories)
        })
        .await?;
        Ok(keys)
    }

    /// Returns the stored key of each of the batch's users.
    async fn merge_users(
        &mut self,
        batch: &Batch,
        items: &[ItemKey],
        summary: &mut ImportSummary,
        progress: &Progress,
    ) -> Result<Vec<UserKey>> {
        let bar = progress.bar("storing histories", batch.users.len());
        let arrivals: Vec<(&UserId, Vec<(ItemKey, i64)>)> = batch.users.iter().zip(batch.arrivals()).collect();
        let mut keys = Vec::with_capacity(arrivals.len());
        for part in arrivals.chunks(BATCH_ROWS) {
            let text = "SELECT * FROM users WHERE user_id IN ({})";
            let mut stored = HashMap::<UserId, _>::new();
            for row in self.batched(text, 1, part, |query, (id, _)| query.bind(id.as_str())).await? {
                let history: Vec<_> = unpack_history(row.try_get("history")?).collect();
                stored.insert(row.parsed("user_id")?, (UserKey(row.key("user_key")?), history));
            }
            summary.new_users += part.len() - stored.len();
            let mut unused = self.take("users", part.len() - stored.len()).await? as usize;

            let mut changed = Vec::new();
            for (id, arrivals) in part {
                let is_new = !stored.contains_key(*id);
                let (key, mut history) = stored.remove(*id).unwrap_or((UserKey::at(unused), Vec::new()));
                unused += usize::from(is_new);
                let length = history.len();
                if merge(&mut history, arrivals.iter().map(|&(item, time)| (items[item.row()], time))) || is_new {
                    changed.push((key, *id, pack_history(&history)));
                }
                summary.new_interactions += history.len() - length;
                summary.users_without_history += usize::from(history.is_empty());
                keys.push(key);
            }
            let text = "INSERT INTO users VALUES {} ON CONFLICT (user_key) DO UPDATE SET history = excluded.history";
            self.batched(text, 3, &changed, |query, (key, id, history)| {
                query.bind(i64::from(key.0)).bind(id.as_str()).bind(history.as_slice())
            })
            .await?;
            bar.inc(part.len() as u64);
        }
        Ok(keys)
    }

    async fn merge_labels(&mut self, batch: &Batch, users: &[UserKey]) -> Result<()> {
        for (name, definition) in &batch.attributes {
            let (mut set, mut cleared) = (Vec::new(), Vec::new());
            for (user, label) in batch.labels.get(name).into_iter().flatten() {
                let key = i64::from(users[user.row()].0);
                match label {
                    Some(label) => set.push((key, name.as_str(), label.expose())),
                    None => cleared.push((key, name.as_str())),
                }
            }
            let text =
                "INSERT INTO labels VALUES {} ON CONFLICT (user_key, attribute) DO UPDATE SET value = excluded.value";
            self.batched(text, 3, &set, |query, &(key, name, value)| query.bind(key).bind(name).bind(value)).await?;
            let text = "DELETE FROM labels WHERE (user_key, attribute) IN (SELECT * FROM (VALUES {}) AS cleared)";
            self.batched(text, 2, &cleared, |query, &(key, name)| query.bind(key).bind(name)).await?;

            let labels = self.labels(name).await?;
            if !labels.iter().all(|(_, label)| definition.accepts(label)) {
                let detail =
                    format!("`{name}` cannot have bins: some of its stored values are neither numbers nor --missing");
                return Err(Code::InvalidParameter.because(detail));
            }
            let census = Census::take(name, definition, &labels);
            let text = "INSERT INTO attributes VALUES ($1, $2, $3) ON CONFLICT (name) DO UPDATE SET definition = $2, census = $3";
            self.run(sql!(text, name.as_str(), json(definition), json(&census))).await?;
        }
        Ok(())
    }
}
