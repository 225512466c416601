//! Merges new data into what is stored. The cost follows the size of the new data, and a repeat changes nothing.

use std::borrow::Cow;
use std::collections::HashMap;

use indexmap::IndexMap;
use itertools::Itertools;
use recuse_core::dataset::{
    Click, EventKey, EventName, EventRules, Feedback, ItemDetails, ItemId, ItemKey, UserId, UserKey, merge,
};
use recuse_core::error::Result;

use super::popularity::PopularityChange;
use super::stored_history::StoredHistory;
use crate::db::columns::Columns;
use crate::db::event::{EventKind, Subject};
use crate::db::transaction::{CHUNK_ROWS, ReadTransaction};
use crate::db::write::WriteTransaction;

/// What a merge did.
#[derive(Debug, Default)]
pub struct MergeCounts {
    pub new_users: usize,
    /// Users in the data set who have no interactions, there or stored.
    pub users_without_history: usize,
    pub example_without_history: Option<UserId>,

    pub new_items: usize,
    /// Pairs that were not stored before, and are liked.
    pub new_interactions: usize,
    /// Positives that repeat a pair, within the data set or of what was stored.
    pub merged_interactions: usize,
}

/// Where the times of some arrivals come from.
#[derive(Clone, Copy, PartialEq)]
pub enum Times {
    /// They have been checked.
    Checked,
    /// A file's. One in the future is taken as now, and so must not renew a stored one.
    OfFile,
    /// They are that of the reading, which must not renew a stored one.
    Missing,
}

/// A merge under way. It counts what it does, and changes the items' popularity once, at its end.
pub struct Merge<'a> {
    write: &'a mut WriteTransaction,
    popularity: PopularityChange,
    counts: MergeCounts,
    /// Read when the first event with a kind is met.
    rules: Option<EventRules>,
}

impl ReadTransaction {
    pub async fn event_names(&mut self) -> Result<HashMap<EventKey, EventName>> {
        let names = self.all(sql!("SELECT name FROM event_names"), |row| row.parsed::<EventName>("name")).await?;
        Ok(names.into_iter().map(|name| (name.key(), name)).collect())
    }
}

impl WriteTransaction {
    pub fn merge(&mut self) -> Merge<'_> {
        Merge { write: self, popularity: PopularityChange::default(), counts: MergeCounts::default(), rules: None }
    }

    /// Adds clicks to their users' histories, creating unknown users and items.
    pub async fn add_clicks(&mut self, clicks: &[Click]) -> Result<()> {
        self.add_event_names(&clicks.iter().filter_map(|click| click.event.as_ref()).unique().collect_vec()).await?;
        let mut merge = self.merge();
        let items = clicks.iter().map(|click| (&click.item, None)).unique_by(|&(id, _)| id).collect_vec();
        let keys: HashMap<_, _> = items.iter().map(|&(id, _)| id).zip(merge.add_items(&items).await?).collect();

        let feedback = |click: &Click| Feedback {
            item: keys[&click.item],
            time: click.time,
            liked: click.liked,
            event: click.event.as_ref().map(EventName::key).unwrap_or_default(),
        };
        let mut by_user = IndexMap::<&UserId, Vec<Feedback>>::new();
        clicks.iter().for_each(|click| by_user.entry(&click.user).or_default().push(feedback(click)));
        merge.add_users(&by_user.into_iter().collect_vec(), Times::Checked).await?;
        merge.finish(None).await.map(drop)
    }

    /// Keeps the names, of which a history stores only the keys.
    pub async fn add_event_names(&mut self, names: &[&EventName]) -> Result<()> {
        self.batched("INSERT INTO event_names VALUES {} ON CONFLICT DO NOTHING", 1, names, |query, name| {
            query.bind(name.as_str())
        })
        .await
        .map(drop)
    }

    /// Removes an item from a user's history, if it is there.
    pub async fn delete_interaction(&mut self, id: &UserId, item: &ItemId) -> Result<()> {
        let Some((user, mut history)) = self.stored_histories(&[id]).await?.remove(id) else { return Ok(()) };
        let query = sql!("SELECT item_key FROM items WHERE item_id = $1", item.as_str());
        let item = self.first(query, |row| row.key("item_key").map(ItemKey)).await?;
        let Some(removed) = item.and_then(|item| history.remove(item)) else { return Ok(()) };

        if removed.liked {
            let mut change = PopularityChange::default();
            change.lose(user, &[removed]);
            change.active_users = -i64::from(!history.likes_any());
            self.change_popularity(change).await?;
        }
        self.put_histories(&[(id, user, history)]).await?;
        self.changed_data = true;
        self.mark_for_vacuum().await?;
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

    pub(crate) async fn put_histories(&mut self, users: &[(&UserId, UserKey, StoredHistory)]) -> Result<()> {
        let mut recent = Vec::new();
        let mut archives = Vec::new();
        for (id, user, history) in users {
            let (own, archive) = history.packed();
            recent.push((i64::from(user.0), id.as_str(), own));
            archives.extend(archive.map(|archive| (i64::from(user.0), archive)));
        }

        let stamp = self.stamp();
        let text = "INSERT INTO users VALUES {} ON CONFLICT (user_key) DO UPDATE SET
                    changed_revision = excluded.changed_revision, history = excluded.history, dislikes = excluded.dislikes, events = excluded.events";
        self.batched(text, 6, &recent, |query, (key, id, [liked, disliked, events])| {
            query
                .bind(key)
                .bind(id)
                .bind(stamp)
                .bind(liked.as_slice())
                .bind(disliked.as_slice())
                .bind(events.as_slice())
        })
        .await?;
        let text = "INSERT INTO archived_histories VALUES {} ON CONFLICT (user_key) DO UPDATE SET
                    old_history = excluded.old_history, old_dislikes = excluded.old_dislikes, old_events = excluded.old_events";
        self.batched(text, 4, &archives, |query, (key, [liked, disliked, events])| {
            query.bind(key).bind(liked.as_slice()).bind(disliked.as_slice()).bind(events.as_slice())
        })
        .await
        .map(drop)
    }
}

impl Merge<'_> {
    pub fn transaction(&mut self) -> &mut WriteTransaction {
        self.write
    }

    /// Adds or updates items, and returns their keys. An item without details keeps its stored ones.
    pub async fn add_items(&mut self, items: &[(&ItemId, Option<&ItemDetails>)]) -> Result<Vec<ItemKey>> {
        let (keys, new_items) = self.write.merge_items(items).await?;
        self.counts.new_items += new_items;
        Ok(keys)
    }

    /// Adds each user's arrivals to their history, and returns the users' keys. A merge takes each user once.
    pub async fn add_users(&mut self, users: &[(&UserId, Vec<Feedback>)], times: Times) -> Result<Vec<UserKey>> {
        let mut keys = Vec::with_capacity(users.len());
        for chunk in users.chunks(CHUNK_ROWS) {
            let mut stored = self.write.stored_histories(&chunk.iter().map(|&(id, _)| id).collect_vec()).await?;
            let has_kinds = chunk.iter().flat_map(|(_, arrivals)| arrivals).any(|one| one.event != EventKey::default());
            if self.rules.is_none() && (has_kinds || stored.values().any(|(_, history)| history.has_kinds())) {
                self.rules = Some(self.write.event_rules().await?);
            }
            let new_users = chunk.len() - stored.len();
            let mut unused = self.write.take("users", new_users).await? as usize;
            self.counts.new_users += new_users;

            let mut changed = Vec::new();
            for &(id, ref arrivals) in chunk {
                let is_new = !stored.contains_key(id);
                let (user, mut history) = stored.remove(id).unwrap_or((UserKey::at(unused), StoredHistory::default()));
                unused += usize::from(is_new);
                keys.push(user);

                let has_changed = self.add_feedback(user, &mut history, arrivals, times);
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
        Ok(keys)
    }

    /// Adds `arrivals` to `history`, and returns whether it changed.
    fn add_feedback(
        &mut self,
        user: UserKey,
        history: &mut StoredHistory,
        arrivals: &[Feedback],
        times: Times,
    ) -> bool {
        let rules = &*self.rules.as_ref().map_or_else(Cow::default, Cow::Borrowed);
        let mut newest = Vec::new();
        merge(&mut newest, arrivals.iter().copied(), rules);
        let before = history.entries_for(&newest);
        let new = newest.iter().filter(|one| one.liked && !before.contains_key(&one.item)).count();
        self.counts.new_interactions += new;
        self.counts.merged_interactions += arrivals.iter().filter(|one| one.liked).count() - new;

        let now = self.write.now;
        newest.retain(|one| match (before.get(&one.item), times) {
            (Some(known), Times::Missing) => {
                (known.liked, known.event) != (one.liked, one.event) && (one.liked || known.liked)
            }
            (Some(_), Times::OfFile) => one.time <= now,
            (None, _) | (_, Times::Checked) => true,
        });
        if times == Times::OfFile {
            newest.iter_mut().for_each(|one| one.time = one.time.min(now));
        }

        let was_active = history.likes_any();
        let changed = history.add(&newest, rules);
        for (item, after) in history.entries_for(&newest) {
            self.popularity.replace(user, before.get(&item).copied(), Some(after));
        }
        self.popularity.active_users += i64::from(history.likes_any()) - i64::from(was_active);

        changed
    }

    /// Empties a user's history, and returns what it held. `None` if there is no such user.
    pub async fn take_history(&mut self, id: &UserId) -> Result<Option<(UserKey, Vec<Feedback>)>> {
        let Some((user, mut history)) = self.write.stored_histories(&[id]).await?.remove(id) else { return Ok(None) };
        self.popularity.active_users -= i64::from(history.likes_any());
        let feedback = history.remove_before(i64::MAX);
        self.popularity.lose(user, &feedback);
        self.write.put_histories(&[(id, user, history)]).await?;
        Ok(Some((user, feedback)))
    }

    pub async fn finish(self, event: Option<EventKind>) -> Result<MergeCounts> {
        self.write.change_popularity(self.popularity).await?;
        self.write.changed_data = true;
        event.inspect(|&kind| self.write.log(kind, Subject::default()));
        Ok(self.counts)
    }
}
