//! One user's interactions, in the two rows that hold them: the recent ones, and for a long history, an archive.

use std::collections::BTreeMap;

use itertools::Itertools;
use recuse_core::dataset::{EventKey, EventRules, Feedback, ItemKey, merge};
use recuse_core::error::Result;
use sqlx::any::AnyRow;

use crate::db::columns::Columns;

/// Recent interactions kept before they move to the archive, so that few clicks rewrite a long history.
const MAX_RECENT: usize = 512;

#[derive(Clone, Default)]
pub(crate) struct StoredHistory {
    archive: Vec<Feedback>,
    /// Interactions later than the whole archive. They override its entries for the same items.
    recent: Vec<Feedback>,
    archive_changed: bool,
}

/// The liked items in order, and the disliked ones, at 12 bytes each: item key and time. Then the liked ones' events.
pub(crate) type Packed = [Vec<u8>; 3];

fn pack(feedback: &[Feedback]) -> Packed {
    let with = |liked: bool| feedback.iter().filter(move |one| one.liked == liked);
    let entry = |one: &Feedback| one.item.0.to_le_bytes().into_iter().chain(one.time.to_le_bytes());
    let has_kinds = with(true).any(|one| one.event != EventKey::default());
    let events = with(true).filter(|_| has_kinds).flat_map(|one| one.event.0.to_le_bytes());
    [with(true).flat_map(entry).collect(), with(false).flat_map(entry).collect(), events.collect()]
}

fn unpack(row: &AnyRow, [liked, disliked, events]: [&str; 3]) -> Result<Vec<Feedback>> {
    let bytes = |column: &str| row.field::<Option<&[u8]>>(column).map(Option::unwrap_or_default);
    let mut feedback = Vec::new();
    for (column, liked) in [(liked, true), (disliked, false)] {
        feedback.extend(bytes(column)?.as_chunks().0.iter().map(|&[a, b, c, d, time @ ..]: &[u8; 12]| Feedback {
            item: ItemKey(u32::from_le_bytes([a, b, c, d])),
            time: i64::from_le_bytes(time),
            liked,
            event: EventKey::default(),
        }));
    }
    for (one, &key) in feedback.iter_mut().zip(bytes(events)?.as_chunks().0) {
        one.event = EventKey(u32::from_le_bytes(key));
    }
    Ok(feedback)
}

fn sorted_items(feedback: &[Feedback]) -> Vec<ItemKey> {
    feedback.iter().map(|one| one.item).sorted_unstable().collect()
}

impl StoredHistory {
    /// From a row of `users`, joined with `archived_histories`.
    pub fn of(row: &AnyRow) -> Result<Self> {
        Ok(Self {
            archive: unpack(row, ["old_history", "old_dislikes", "old_events"])?,
            recent: unpack(row, ["history", "dislikes", "events"])?,
            archive_changed: false,
        })
    }

    /// The archive and the recent part as one list: each item once, and the liked ones oldest first.
    pub fn into_whole(mut self) -> Vec<Feedback> {
        self.unarchive();
        self.recent
    }

    /// What the history has for the items of `of`.
    pub fn entries_for(&self, of: &[Feedback]) -> BTreeMap<ItemKey, Feedback> {
        let wanted = sorted_items(of);
        let found = self.archive.iter().chain(&self.recent).filter(|one| wanted.binary_search(&one.item).is_ok());
        found.map(|one| (one.item, *one)).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.archive.is_empty() && self.recent.is_empty()
    }

    pub fn has_kinds(&self) -> bool {
        self.archive.iter().chain(&self.recent).any(|one| one.event != EventKey::default())
    }

    pub fn likes_any(&self) -> bool {
        let stands = |old: &Feedback| self.recent.iter().all(|one| one.item != old.item);
        self.recent.iter().any(|one| one.liked) || self.archive.iter().any(|old| old.liked && stands(old))
    }

    /// Merges `arrivals` in, and returns whether the history changed.
    pub fn add(&mut self, arrivals: &[Feedback], rules: &EventRules) -> bool {
        let known = self.entries_for(arrivals);
        let counts = |one: &Feedback| known.get(&one.item).is_none_or(|&known| one.replaces(known, rules));
        let arrivals = arrivals.iter().copied().filter(counts).collect_vec();
        let archived_until = self.archive.iter().map(|one| one.time).max();
        if archived_until.is_some_and(|until| arrivals.iter().any(|one| one.time <= until)) {
            self.unarchive();
        }
        let changed = merge(&mut self.recent, arrivals, rules);
        self.archive_if_long();
        changed
    }

    pub fn remove(&mut self, item: ItemKey) -> Option<Feedback> {
        self.unarchive();
        let removed = self.recent.iter().position(|one| one.item == item).map(|place| self.recent.remove(place));
        self.archive_if_long();
        removed
    }

    /// Removes the interactions before `time`, and returns them.
    pub fn remove_before(&mut self, time: i64) -> Vec<Feedback> {
        self.unarchive();
        let removed = self.recent.extract_if(.., |one| one.time < time).collect();
        self.archive_if_long();
        removed
    }

    /// Gives `time` to the interactions that are later, and returns whether there were any.
    pub fn move_back_to(&mut self, time: i64) -> bool {
        let is_late = self.archive.iter().chain(&self.recent).any(|one| one.time > time);
        if is_late {
            self.unarchive();
            self.recent.iter_mut().for_each(|one| one.time = one.time.min(time));
            self.archive_if_long();
        }
        is_late
    }

    /// Packs the recent interactions for storage, and the archive too if it changed.
    pub fn packed(&self) -> (Packed, Option<Packed>) {
        (pack(&self.recent), self.archive_changed.then(|| pack(&self.archive)))
    }

    fn unarchive(&mut self) {
        if !self.archive.is_empty() {
            let replaced = sorted_items(&self.recent);
            self.archive.retain(|one| replaced.binary_search(&one.item).is_err());
            self.archive.append(&mut self.recent);
            std::mem::swap(&mut self.archive, &mut self.recent);
            self.archive_changed = true;
        }
    }

    fn archive_if_long(&mut self) {
        if self.recent.len() > MAX_RECENT {
            self.unarchive();
            std::mem::swap(&mut self.archive, &mut self.recent);
            self.archive_changed = true;
        }
    }
}

#[cfg(test)]
mod tests {
    use recuse_core::dataset::{EventName, EventRule};
    use recuse_core::numeric::mix;

    use super::*;

    #[test]
    fn it_holds_what_one_list_would_and_seldom_writes_its_archive() {
        let mut stored = StoredHistory::default();
        let mut plain = Vec::new();
        let mut rewrites = 0;
        let view: EventName = "view".parse().unwrap();
        let rules = EventRules::new(&[(view.clone(), EventRule { weight: 0.2, hides: false })].into());
        for time in 0..2000 {
            let draw = mix(0, time as u64);
            let late = if time % 500 == 499 { 450 } else { 0 };
            let event = if draw >> 40 & 1 == 0 { view.key() } else { EventKey::default() };
            let click = Feedback { event, item: ItemKey(draw as u32 % 1200), time: time - late, liked: draw >> 62 > 0 };
            assert_eq!(stored.add(&[click], &rules), merge(&mut plain, [click], &rules));
            rewrites += usize::from(std::mem::take(&mut stored.archive_changed));
        }
        assert!((1..8).contains(&rewrites), "{rewrites}");
        assert_eq!(pack(&stored.into_whole()), pack(&plain));
    }
}
