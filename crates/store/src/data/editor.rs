//! The one way to change logs. It keeps the popularity in step, at a cost that follows the size of the people it touches.

use std::collections::{BTreeMap, HashMap, HashSet};

use itertools::Itertools;
use recuse_core::dataset::{EventRules, Feedback, UserDigest, UserId, UserKey, append_up_to};
use recuse_core::error::Result;

use super::logs::{MAX_EVENTS, UserLog, by_person, pack};
use super::popularity::{Likes, PopularityChange};
use crate::db::transaction::CHUNK_ROWS;
use crate::db::write::WriteTransaction;

/// What [`Editor::append`] has done.
#[derive(Debug, Default)]
pub struct Appended {
    pub new_users: usize,
    /// Users who have no events, sent or stored.
    pub users_without_history: usize,
    pub example_without_history: Option<UserId>,
    pub new_events: usize,
    /// Events that were stored already, or came twice.
    pub repeated_events: usize,
    /// Events for which their id has no room.
    pub excess_events: usize,
}

/// An edit of logs under way. It needs the lock on the data, and changes the popularity once, at its end.
pub struct Editor<'a> {
    write: &'a mut WriteTransaction,
    /// The rules by which the stored popularity was counted.
    rules: EventRules,
    popularity: PopularityChange,
    appended: Appended,
}

/// What an edit did to one log.
pub(crate) enum Outcome {
    Unchanged,
    /// It took in clicks up to this number, which changes no answer.
    TookClicks(i64),
    Edited,
    Deleted,
}

impl WriteTransaction {
    pub async fn editor(&mut self) -> Result<Editor<'_>> {
        let rules = self.tallied_rules().await?;
        Ok(Editor { write: self, rules, popularity: PopularityChange::default(), appended: Appended::default() })
    }
}

impl Editor<'_> {
    pub fn transaction(&mut self) -> &mut WriteTransaction {
        self.write
    }

    /// Adds to each id's log the events that it lacks, and creates the unknown ids. No id may be there twice.
    pub async fn append(&mut self, users: &[(&UserId, Vec<Feedback>)]) -> Result<()> {
        let mut counts = std::mem::take(&mut self.appended);
        for chunk in users.chunks(CHUNK_ROWS) {
            let add = |place: usize, log: &mut UserLog| {
                let arrivals = &chunk[place].1;
                let before = log.events.clone();
                let (new, excess) = append_up_to(&mut log.events, arrivals.iter().copied(), MAX_EVENTS);
                counts.new_events += new;
                counts.repeated_events += arrivals.len() - new - excess;
                counts.excess_events += excess;
                if log.events.is_empty() && log.person == log.digest {
                    counts.users_without_history += 1;
                    counts.example_without_history.get_or_insert_with(|| log.id.clone());
                }
                if log.events == before { Outcome::Unchanged } else { Outcome::Edited }
            };
            let ids = chunk.iter().map(|&(id, _)| (id.digest(), Some(id))).collect_vec();
            let new_users = self.edit(&ids, add).await?;
            counts.new_users += new_users;
        }
        self.appended = counts;
        Ok(())
    }

    /// Removes the events that `is_unwanted` from the logs of these ids, and returns how many those were.
    pub async fn remove(
        &mut self,
        ids: &[UserDigest],
        is_unwanted: impl Fn(&Feedback) -> bool + Sync,
    ) -> Result<usize> {
        let mut count = 0;
        let remove = |_, log: &mut UserLog| {
            let removed = log.events.extract_if(.., |one| is_unwanted(one)).count();
            count += removed;
            if removed == 0 { Outcome::Unchanged } else { Outcome::Edited }
        };
        self.edit_stored(ids, remove).await?;
        if count > 0 {
            self.write.mark_for_vacuum().await?;
        }
        Ok(count)
    }

    /// [`Self::edit`] for those of `ids` that are stored.
    pub(crate) async fn edit_stored(
        &mut self,
        ids: &[UserDigest],
        change: impl FnMut(usize, &mut UserLog) -> Outcome + Send,
    ) -> Result<()> {
        self.edit(&ids.iter().map(|&digest| (digest, None)).collect_vec(), change).await.map(drop)
    }

    /// Calls `change` with the place and the log of each of `ids`, in order, and stores the result. From then on the log
    /// is counted for its present person. An unknown digest is created if its id is given. Returns how many were.
    pub(crate) async fn edit(
        &mut self,
        ids: &[(UserDigest, Option<&UserId>)],
        mut change: impl FnMut(usize, &mut UserLog) -> Outcome + Send,
    ) -> Result<usize> {
        // 1. Read all the logs of each person who loses or gains one of these.
        let digests = ids.iter().map(|&(digest, _)| digest).collect_vec();
        let people = self.write.people_of(&digests).await?;
        let logs = self.write.logs_of(&digests).await?;
        let logs = self.write.with_other_ids(logs, people.values().copied()).await?;
        let mut logs: HashMap<UserDigest, UserLog> = logs.into_iter().map(|log| (log.digest, log)).collect();
        let mut before = self.likes(&logs);

        // 2. Create the unknown ids.
        let new = ids.iter().filter(|(digest, _)| !logs.contains_key(digest));
        let new = new.filter_map(|&(digest, id)| Some((digest, id?.clone()))).collect_vec();
        let first_key = self.write.take("users", new.len()).await? as usize;
        let stamp = self.write.stamp();
        let mut changed: HashSet<UserDigest> = new.iter().map(|&(digest, _)| digest).collect();
        for (key, (digest, id)) in (first_key..).map(UserKey::at).zip(new) {
            let events = Vec::new();
            logs.insert(digest, UserLog { key, id, digest, person: digest, events, last_click: 0, edited_revision: 0 });
        }
        let created = changed.len();

        // 3. Change them.
        let mut deleted = Vec::new();
        for (place, digest) in digests.iter().enumerate() {
            let Some(log) = logs.get_mut(digest) else { continue };
            let counted_for = std::mem::replace(&mut log.person, *people.get(digest).unwrap_or(digest));
            match change(place, log) {
                Outcome::Unchanged if counted_for == log.person => continue,
                Outcome::Unchanged => {}
                Outcome::TookClicks(number) => log.last_click = number,
                Outcome::Edited => log.edited_revision = stamp,
                Outcome::Deleted => deleted.extend(logs.remove(digest).map(|log| i64::from(log.key.0))),
            }
            changed.insert(*digest);
        }
        if changed.is_empty() {
            return Ok(0);
        }

        // 4. Count the difference, and store them.
        for (person, after) in self.likes(&logs).into_iter().sorted_by_key(|(_, likes)| likes.key) {
            self.popularity.replace(before.remove(&person).as_ref(), Some(&after));
        }
        before.values().for_each(|gone| self.popularity.replace(Some(gone), None));
        let kept = changed.iter().filter_map(|digest| logs.get(digest)).sorted_by_key(|log| log.key).collect_vec();
        self.write.put_logs(&kept).await?;
        self.write
            .batched("DELETE FROM users WHERE user_key IN ({})", 1, &deleted, |query, key| query.bind(key))
            .await?;
        self.write.changed_data = true;
        Ok(created)
    }

    fn likes(&self, logs: &HashMap<UserDigest, UserLog>) -> BTreeMap<UserDigest, Likes> {
        by_person(logs.values()).into_iter().map(|(person, log)| (person, Likes::of(&log, &self.rules))).collect()
    }

    pub async fn finish(self) -> Result<Appended> {
        self.write.change_popularity(self.popularity).await?;
        Ok(self.appended)
    }
}

impl WriteTransaction {
    pub(crate) async fn put_logs(&mut self, logs: &[&UserLog]) -> Result<()> {
        let text = "INSERT INTO users
                (user_key, user_id, digest, counted_for, changed_revision, edited_revision, last_click, event_count, log) VALUES {}
            ON CONFLICT (user_key) DO UPDATE SET digest = excluded.digest, counted_for = excluded.counted_for,
                changed_revision = excluded.changed_revision, edited_revision = excluded.edited_revision,
                last_click = excluded.last_click, event_count = excluded.event_count, log = excluded.log";
        let stamp = self.stamp();
        self.batched(text, 9, logs, |query, log| {
            let counted_for = (log.person != log.digest).then(|| log.person.to_string());
            let query = query.bind(i64::from(log.key.0)).bind(log.id.as_str()).bind(log.digest.to_string());
            let query = query.bind(counted_for).bind(stamp).bind(log.edited_revision).bind(log.last_click);
            query.bind(log.events.len() as i64).bind(pack(&log.events))
        })
        .await
        .map(drop)
    }
}
