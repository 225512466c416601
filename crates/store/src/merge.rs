//! Merges data into what is stored. It costs what the data does, and the same data again changes nothing.

use std::collections::HashMap;

use itertools::Itertools;
use recuse_core::dataset::{Dataset, Feedback, ItemId, ItemKey, UserId, UserKey, merge};
use recuse_core::error::Result;

use crate::columns::Columns;
use crate::event_kinds::{EventKind, Subject};
use crate::popularity::PopularityChange;
use crate::stored_history::StoredHistory;
use crate::transaction::CHUNK_ROWS;
use crate::write::WriteTransaction;

/// What a merge did.
#[derive(Debug, Default)]
pub struct MergeCounts {
    pub new_users: usize,
    /// Users in the data set who have no interactions, there or stored.
    pub users_without_history: usize,
    pub example_without_history: Option<UserId>,
    pub skipped_users: usize,
    pub new_items: usize,
    /// Pairs that were not stored before, and are liked.
    pub new_interactions: usize,
    /// Positives that repeat a pair, within the data set or of what was stored.
    pub merged_interactions: usize,
}

/// A merge under way: its items are stored, and its users come a part at a time.
pub struct Merge<'a> {
    write: &'a mut WriteTransaction,
    /// The stored key of each of the data's items.
    items: Vec<ItemKey>,
    popularity: PopularityChange,
    counts: MergeCounts,
}

impl WriteTransaction {
    pub async fn merge(&mut self, dataset: &Dataset, event: Option<EventKind>) -> Result<()> {
        let mut merge = self.start_merge(dataset).await?;
        merge.add_users(dataset, |_| true).await?;
        merge.finish(event).await.map(drop)
    }

    /// Stores the items of `dataset`.
    pub async fn start_merge(&mut self, dataset: &Dataset) -> Result<Merge<'_>> {
        let (items, new_items) = self.merge_items(dataset).await?;
        let counts = MergeCounts { new_items, ..MergeCounts::default() };
        Ok(Merge { write: self, items, popularity: PopularityChange::default(), counts })
    }

    /// Does nothing if there is no such interaction.
    pub async fn delete_interaction(&mut self, id: &UserId, item: &ItemId) -> Result<()> {
        let Some((user, mut history)) = self.stored_histories(&[id]).await?.remove(id) else { return Ok(()) };
        let query = sql!("SELECT item_key FROM items WHERE item_id = $1", item.as_str());
        let item = self.first(query, |row| row.key("item_key").map(ItemKey)).await?;
        let Some(removed) = item.and_then(|item| history.remove(item)) else { return Ok(()) };

        if removed.liked {
            let mut change = PopularityChange::default();
            change.lose(removed.item, user);
            change.active_users = -i64::from(!history.likes_any());
            self.change_popularity(change).await?;
        }
        self.put_histories(&[(id, user, history)]).await?;
        self.changed_data = true;
        self.log(EventKind::InteractionDeleted, Subject::default());
        Ok(())
    }

    pub(crate) async fn stored_histories(
        &mut self,
        ids: &[&UserId],
    ) -> Result<HashMap<UserId, (UserKey, StoredHistory)>> {
        let text = "SELECT * FROM users LEFT JOIN archived_histories USING (user_key) WHERE user_id IN ({})";
        let rows = self.batched(text, 1, ids, |query, id| query.bind(id.as_str())).await?;
        rows.iter()
            .map(|row| Ok((row.parsed("user_id")?, (UserKey(row.key("user_key")?), StoredHistory::of(row)?))))
            .collect()
    }

    async fn put_histories(&mut self, users: &[(&UserId, UserKey, StoredHistory)]) -> Result<()> {
        let mut recent = Vec::new();
        let mut archives = Vec::new();
        for (id, user, history) in users {
            let (own, archive) = history.packed();
            recent.push((i64::from(user.0), id.as_str(), own));
            archives.extend(archive.map(|archive| (i64::from(user.0), archive)));
        }

        let stamp = self.stamp();
        let text = "INSERT INTO users VALUES {} ON CONFLICT (user_key) DO UPDATE SET
                    changed_revision = excluded.changed_revision, history = excluded.history, dislikes = excluded.dislikes";
        self.batched(text, 5, &recent, |query, (key, id, [liked, disliked])| {
            query.bind(key).bind(id).bind(stamp).bind(liked.as_slice()).bind(disliked.as_slice())
        })
        .await?;
        let text = "INSERT INTO archived_histories VALUES {} ON CONFLICT (user_key) DO UPDATE SET
                    old_history = excluded.old_history, old_dislikes = excluded.old_dislikes";
        self.batched(text, 3, &archives, |query, (key, [liked, disliked])| {
            query.bind(key).bind(liked.as_slice()).bind(disliked.as_slice())
        })
        .await
        .map(drop)
    }
}

impl Merge<'_> {
    pub fn transaction(&mut self) -> &mut WriteTransaction {
        self.write
    }

    /// Stores the histories and the labels of `part`, whose item keys are those of the data set that the merge
    /// started with. No user is in two parts.
    pub async fn add_users(&mut self, part: &Dataset, is_wanted: impl Fn(&UserId) -> bool) -> Result<()> {
        let arrivals = part.arrivals();
        let wanted = part.users.iter().enumerate().filter(|(_, id)| is_wanted(id)).collect_vec();
        self.counts.skipped_users += part.users.len() - wanted.len();

        let mut keys = vec![None; part.users.len()];
        for chunk in wanted.chunks(CHUNK_ROWS) {
            let mut stored = self.write.stored_histories(&chunk.iter().map(|&(_, id)| id).collect_vec()).await?;
            let new_users = chunk.len() - stored.len();
            let mut unused = self.write.take("users", new_users).await? as usize;
            self.counts.new_users += new_users;

            let mut changed = Vec::new();
            for &(row, id) in chunk {
                let is_new = !stored.contains_key(id);
                let (user, mut history) = stored.remove(id).unwrap_or((UserKey::at(unused), StoredHistory::default()));
                unused += usize::from(is_new);
                keys[row] = Some(user);
                let has_changed = self.add_feedback(user, &mut history, &arrivals[row], part.untimed);
                if history.is_empty() {
                    self.counts.users_without_history += 1;
                    self.counts.example_without_history.get_or_insert_with(|| id.clone());
                }
                if has_changed || is_new {
                    changed.push((id, user, history));
                }
            }
            self.write.put_histories(&changed).await?;
        }
        self.write.merge_labels(part, &keys).await
    }

    /// Says whether `history` changed. Rows without times must not renew a stored one that says the same.
    fn add_feedback(
        &mut self,
        user: UserKey,
        history: &mut StoredHistory,
        arrivals: &[Feedback],
        untimed: bool,
    ) -> bool {
        let mut newest = Vec::new();
        merge(&mut newest, arrivals.iter().map(|&one| Feedback { item: self.items[one.item.row()], ..one }));
        let before = history.ratings(&newest);
        let new = newest.iter().filter(|one| one.liked && !before.contains_key(&one.item)).count();
        self.counts.new_interactions += new;
        self.counts.merged_interactions += arrivals.iter().filter(|one| one.liked).count() - new;

        newest.retain(|one| !untimed || before.get(&one.item) != Some(&one.liked));
        let was_active = history.likes_any();
        let changed = history.add(&newest);
        for (item, liked) in history.ratings(&newest) {
            match (before.get(&item) == Some(&true), liked) {
                (false, true) => self.popularity.gain(item, user),
                (true, false) => self.popularity.lose(item, user),
                _ => {}
            }
        }
        self.popularity.active_users += i64::from(history.likes_any()) - i64::from(was_active);

        changed
    }

    pub async fn finish(self, event: Option<EventKind>) -> Result<MergeCounts> {
        self.write.change_popularity(self.popularity).await?;
        self.write.changed_data = true;
        event.inspect(|&kind| self.write.log(kind, Subject::default()));
        Ok(self.counts)
    }
}
