//! Each id's log of events as it is stored, and the logs of whole people as the tally counts them.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;
use recuse_core::dataset::{EventKey, Feedback, ItemKey, UserDigest, UserId, UserKey};
use recuse_core::error::Result;
use serde::{Deserialize, Serialize};
use sqlx::any::AnyRow;

use crate::db::columns::{Columns, corrupt};
use crate::db::transaction::{CHUNK_ROWS, ReadTransaction};

/// Once an id has this many events, it takes no more. Its log is read and written whole.
pub const MAX_EVENTS: usize = 1_000_000;

/// One event. A log is these one after the other, in postcard's stable wire format, so the fields must not change.
#[derive(Serialize, Deserialize)]
struct Packed {
    item: u32,
    /// Microseconds after the event before, or for the first, since 1970.
    gap: i64,
    event: u32,
    rating: Option<f32>,
    liked: bool,
    is_undated: bool,
}

pub(crate) fn pack(log: &[Feedback]) -> Vec<u8> {
    let mut previous = 0;
    log.iter().fold(Vec::new(), |bytes, &Feedback { item, time, liked, rating, event, is_undated }| {
        let gap = time.wrapping_sub(std::mem::replace(&mut previous, time));
        let packed = Packed { item: item.0, gap, event: event.0, rating, liked, is_undated };
        postcard::to_extend(&packed, bytes).expect("a vector has room")
    })
}

pub(crate) fn unpack(mut bytes: &[u8]) -> Result<Vec<Feedback>> {
    let mut log = Vec::new();
    let mut time = 0_i64;
    while !bytes.is_empty() {
        let (Packed { item, gap, event, rating, liked, is_undated }, rest) =
            postcard::take_from_bytes(bytes).map_err(|cause| corrupt("log", cause))?;
        time = time.wrapping_add(gap);
        log.push(Feedback { item: ItemKey(item), time, liked, rating, event: EventKey(event), is_undated });
        bytes = rest;
    }
    Ok(log)
}

/// The events of several ids as one log. Ties between ids go by digest, so that it does not matter who was merged into whom.
pub(crate) fn joined<'a>(logs: impl IntoIterator<Item = (UserDigest, &'a [Feedback])>) -> Vec<Feedback> {
    let mut events = Vec::new();
    logs.into_iter().sorted_by_key(|&(digest, _)| digest).for_each(|(_, log)| events.extend_from_slice(log));
    events.sort_by_key(|one| one.time);
    events
}

/// Sorts a person's ids: the user before their visitors, and those by age. The first one's key is the person's.
pub(crate) fn precedence(person: UserDigest, digest: UserDigest, key: UserKey) -> (bool, UserKey) {
    (digest != person, key)
}

/// A row of `users`.
pub(crate) struct UserLog {
    pub key: UserKey,
    pub id: UserId,
    pub digest: UserDigest,
    /// The person for whom the tally counts it.
    pub person: UserDigest,
    pub events: Vec<Feedback>,
    pub last_click: i64,
    pub edited_revision: i64,
}

fn user_log(row: &AnyRow) -> Result<UserLog> {
    let digest = row.parsed("digest")?;
    Ok(UserLog {
        key: UserKey(row.key("user_key")?),
        id: row.parsed("user_id")?,
        digest,
        person: row.maybe_parsed("counted_for")?.unwrap_or(digest),
        events: unpack(row.field("log")?)?,
        last_click: row.field("last_click")?,
        edited_revision: row.field("edited_revision")?,
    })
}

/// A person's key and all their events.
pub type PersonLog = (UserKey, Vec<Feedback>);

/// Joins the logs of each person. `logs` must hold all of a person's, or none.
pub(crate) fn by_person<'a>(logs: impl IntoIterator<Item = &'a UserLog>) -> BTreeMap<UserDigest, PersonLog> {
    let join = |(person, logs): (UserDigest, Vec<&UserLog>)| {
        let (_, key) = logs.iter().map(|log| precedence(person, log.digest, log.key)).min()?;
        Some((person, (key, joined(logs.iter().map(|log| (log.digest, &log.events[..]))))))
    };
    logs.into_iter().into_group_map_by(|log| log.person).into_iter().filter_map(join).collect()
}

impl ReadTransaction {
    pub(crate) async fn logs_of(&mut self, ids: &[UserDigest]) -> Result<Vec<UserLog>> {
        self.among("SELECT * FROM users WHERE digest {}", ids, user_log).await
    }

    /// Adds the other logs that are counted for the same people as `logs`, or for `more_people`.
    pub(crate) async fn with_other_ids(
        &mut self,
        mut logs: Vec<UserLog>,
        more_people: impl IntoIterator<Item = UserDigest>,
    ) -> Result<Vec<UserLog>> {
        let known: HashSet<UserDigest> = logs.iter().map(|log| log.digest).collect();
        let people = logs.iter().map(|log| log.person).chain(more_people).unique().collect_vec();
        let visitors = self.among("SELECT * FROM users WHERE counted_for {}", &people, user_log).await?;
        logs.extend(visitors.into_iter().filter(|log| !known.contains(&log.digest)));

        let unread = people.into_iter().filter(|person| !known.contains(person)).collect_vec();
        logs.extend(self.logs_of(&unread).await?.into_iter().filter(|log| log.person == log.digest));
        Ok(logs)
    }

    /// The people whose keys are among `keys`, in the order of those keys. A visitor's key gives nobody.
    pub(crate) async fn people_with_keys(&mut self, keys: &[UserKey]) -> Result<Vec<PersonLog>> {
        let text = "SELECT * FROM users WHERE user_key IN ({})";
        let rows = self.batched(text, 1, keys, |query, key| query.bind(i64::from(key.0))).await?;
        let people = self.people_led_by(rows.iter().map(user_log).try_collect()?).await?;
        Ok(people.into_iter().map(|(_, log)| log).collect())
    }

    /// Visits every person once, by their keys, with a bounded number in memory. Clicks count once they are tallied.
    pub async fn each_person(
        &mut self,
        mut visit: impl FnMut(UserDigest, PersonLog) -> Result<()> + Send,
    ) -> Result<()> {
        let text = concat!("SELECT * FROM users WHERE user_key >= $1 AND ", may_lead!(), " ORDER BY user_key LIMIT $2");
        let mut start = 0;
        loop {
            let logs = self.all(sql!(text, start, CHUNK_ROWS as i64), user_log).await?;
            let Some(last) = logs.last() else { return Ok(()) };
            start = i64::from(last.key.0) + 1;
            self.people_led_by(logs).await?.into_iter().try_for_each(|(person, log)| visit(person, log))?;
        }
    }

    async fn people_led_by(&mut self, logs: Vec<UserLog>) -> Result<Vec<(UserDigest, PersonLog)>> {
        let keys: HashSet<UserKey> = logs.iter().map(|log| log.key).collect();
        let people = by_person(&self.with_other_ids(logs, []).await?).into_iter();
        Ok(people.filter(|(_, (key, _))| keys.contains(key)).sorted_by_key(|&(_, (key, _))| key).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stored_form_of_a_log_does_not_change() {
        let first = Feedback::like(ItemKey(300), -2);
        let second =
            Feedback { liked: false, rating: Some(1.5), event: EventKey(7), is_undated: true, time: 1, ..first };
        let bytes = [172, 2, 3, 0, 0, 1, 0, 172, 2, 6, 7, 1, 0, 0, 192, 63, 0, 1];
        assert_eq!(pack(&[first, second]), bytes);
        assert_eq!(unpack(&bytes).unwrap(), [first, second]);
        assert!(unpack(&bytes[..10]).is_err());
    }
}
