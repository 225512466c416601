//! Merges a data set into the stored data. Importing the same files again changes nothing.

use std::collections::{HashMap, HashSet};

use recuse_core::dataset::{Dataset, Feedback, ItemId, ItemKey, UserDigest, UserId, UserKey, merge};
use recuse_core::error::Result;
use recuse_core::progress::Progress;

use crate::catalogue::ItemVector;
use crate::columns::{Columns, json, pack_feedback, pack_floats, unpack_feedback};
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
    /// Pairs that were not stored before, and are liked.
    pub new_interactions: usize,
    /// Positives that repeat a pair, within the data set or of what was stored.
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

    /// The same holds for this.
    pub async fn set_item_vector(&mut self, id: &ItemId, vector: Option<&ItemVector>) -> Result<()> {
        let values = vector.map(|vector| pack_floats(&vector.values));
        let text = "UPDATE items SET vector = $2, vector_model = $3 WHERE item_id = $1";
        self.run(sql!(text, id.as_str(), values, vector.map(|vector| vector.model_version))).await.map(drop)
    }

    /// Does nothing if there is no such interaction.
    pub async fn delete_interaction(&mut self, user: &UserId, item: &ItemId) -> Result<()> {
        let text = "SELECT history, dislikes, item_key FROM users, items WHERE user_id = $1 AND item_id = $2";
        let read = |row: &_| Ok((unpack_feedback(row)?.collect::<Vec<_>>(), ItemKey(row.key("item_key")?)));
        let Some((mut feedback, item)) = self.first(sql!(text, user.as_str(), item.as_str()), read).await? else {
            return Ok(());
        };
        let Some(place) = feedback.iter().position(|one| one.item == item) else { return Ok(()) };

        feedback.remove(place);
        let [history, dislikes] = pack_feedback(&feedback);
        let text = "UPDATE users SET history = $2, dislikes = $3, changed_revision = $4 WHERE user_id = $1";
        self.run(sql!(text, user.as_str(), history, dislikes, self.revision)).await?;
        self.log(EventKind::InteractionDeleted, Subject::default()).await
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
                let history: Vec<_> = unpack_feedback(&row)?.collect();
                stored.insert(row.parsed("user_id")?, (UserKey(row.key("user_key")?), history));
            }
            counts.new_users += part.len() - stored.len();
            let mut unused = self.take("users", part.len() - stored.len()).await? as usize;

            let mut changed = Vec::new();
            for &(row, id) in part {
                let is_new = !stored.contains_key(id);
                let (key, mut history) = stored.remove(id).unwrap_or((UserKey::at(unused), Vec::new()));
                unused += usize::from(is_new);
                let fresh = arrivals[row].iter().map(|&one| Feedback { item: items[one.item.row()], ..one });
                if merge_counting(&mut history, fresh.collect(), dataset.untimed, counts) || is_new {
                    changed.push((key, id, pack_feedback(&history)));
                }
                counts.users_without_history += usize::from(history.is_empty());
                keys[row] = Some(key);
            }
            let text = "INSERT INTO users VALUES {} ON CONFLICT (user_key) DO UPDATE SET
                        changed_revision = excluded.changed_revision, history = excluded.history, dislikes = excluded.dislikes";
            self.batched(text, 5, &changed, |query, (key, id, [history, dislikes])| {
                query
                    .bind(i64::from(key.0))
                    .bind(id.as_str())
                    .bind(revision)
                    .bind(history.as_slice())
                    .bind(dislikes.as_slice())
            })
            .await?;
            bar.inc(part.len() as u64);
        }
        Ok(keys)
    }
}

/// Says whether `stored` changed. Rows without times must not renew a stored one that says the same.
fn merge_counting(
    stored: &mut Vec<Feedback>,
    arrivals: Vec<Feedback>,
    untimed: bool,
    counts: &mut MergeCounts,
) -> bool {
    let known: HashMap<ItemKey, bool> = stored.iter().map(|one| (one.item, one.liked)).collect();
    let positives = arrivals.iter().filter(|one| one.liked).count();
    let mut newest = Vec::new();
    merge(&mut newest, arrivals);

    let new = newest.iter().filter(|one| one.liked && !known.contains_key(&one.item)).count();
    counts.new_interactions += new;
    counts.merged_interactions += positives - new;
    newest.retain(|one| !untimed || known.get(&one.item) != Some(&one.liked));
    merge(stored, newest)
}
