//! Converts data of stored format 3, and of those before it: one history for each id, and merges that moved it.

use std::collections::{BTreeMap, HashMap, HashSet};

use itertools::Itertools;
use recuse_core::dataset::missing::usual_placeholder_ids;
use recuse_core::dataset::{Click, EventKey, Feedback, ItemKey, UserDigest, UserId, UserKey};
use recuse_core::error::Result;
use sqlx::any::AnyRow;

use crate::data::logs::UserLog;
use crate::db::columns::{Columns, unpack_keys};
use crate::db::transaction::CHUNK_ROWS;
use crate::db::write::WriteTransaction;

pub async fn convert(edit: &mut WriteTransaction) -> Result<()> {
    let merge = |row: &AnyRow| Ok((row.parsed("from_digest")?, row.parsed("into_digest")?));
    let merges = edit.all(sql!("SELECT * FROM old_merges ORDER BY revision, from_digest"), merge).await?;
    let links = Links::of(&merges);
    convert_histories(edit, &links).await?;
    store_links(edit, &links).await?;

    // Where a merge has become no link, the user keeps the requests that covered them through it.
    let revision = edit.state().await?.revision;
    for (visitor, user) in merges.into_iter().filter(|&(visitor, user)| links.person(visitor) != links.person(user)) {
        for request in edit.cover_of(&[visitor]).await?.0 {
            if !edit.lists_person(&request, user).await? {
                edit.add_listing(&request, user, revision).await?;
            }
        }
    }

    let clicks = edit.all(sql!("SELECT * FROM deferred_clicks ORDER BY number"), deferred_click).await?;
    edit.add_clicks(&[&clicks]).await?;
    edit.run(sql!("DROP TABLE deferred_clicks")).await?;
    edit.run(sql!("DROP TABLE old_histories")).await?;
    let rules = edit.event_rules().await?;
    edit.recount(&rules).await
}

/// The id that each visitor was first merged into, and for each id in a merge, its person.
#[derive(Default)]
struct Links {
    merged_into: HashMap<UserDigest, UserDigest>,
    people: BTreeMap<UserDigest, UserDigest>,
}

impl Links {
    /// `merges` are oldest first. They also hold a row for each visitor's own visitors, which adds no link.
    ///
    /// A visitor who was merged into two users belongs to the first. An id such as `undefined` belongs to nobody.
    fn of(merges: &[(UserDigest, UserDigest)]) -> Self {
        let mut links = Self::default();
        let placeholders = usual_placeholder_ids().filter_map(|id| id.parse::<UserId>().ok());
        let placeholders: HashSet<UserDigest> = placeholders.map(|id| id.digest()).collect();
        for &(visitor, user) in merges {
            let are_real = !placeholders.contains(&visitor) && !placeholders.contains(&user);
            if are_real && !links.merged_into.contains_key(&visitor) && links.root(user) != visitor {
                links.merged_into.insert(visitor, user);
            }
        }
        links.people = merges
            .iter()
            .flat_map(|&(visitor, user)| [visitor, user])
            .unique()
            .map(|id| (id, links.root(id)))
            .collect();
        links
    }

    fn root(&self, id: UserDigest) -> UserDigest {
        std::iter::successors(Some(id), |id| self.merged_into.get(id).copied()).last().unwrap_or(id)
    }

    fn person(&self, id: UserDigest) -> UserDigest {
        *self.people.get(&id).unwrap_or(&id)
    }
}

async fn store_links(edit: &mut WriteTransaction, links: &Links) -> Result<()> {
    let text = "INSERT INTO linked_ids
        SELECT column1, (SELECT user_id FROM users WHERE digest = column1), column2, column3, 0, 0, 0 FROM (VALUES {}) AS links";
    edit.batched(text, 3, &links.people.iter().collect_vec(), |query, (id, person)| {
        query.bind(id.to_string()).bind(links.merged_into.get(id).map(UserDigest::to_string)).bind(person.to_string())
    })
    .await
    .map(drop)
}

async fn convert_histories(edit: &mut WriteTransaction, links: &Links) -> Result<()> {
    let text = "SELECT * FROM old_histories WHERE user_key >= $1 ORDER BY user_key LIMIT $2";
    let now = edit.now;
    let log = |row: &AnyRow| {
        let id: UserId = row.parsed("user_id")?;
        let digest = id.digest();
        let key = UserKey(row.key("user_key")?);
        let events = events_of(row, now)?;
        Ok(UserLog { key, id, digest, person: links.person(digest), events, last_click: 0, edited_revision: 0 })
    };
    let mut start = 0;
    loop {
        let logs = edit.all(sql!(text, start, CHUNK_ROWS as i64), log).await?;
        let Some(last) = logs.last() else { break };
        start = i64::from(last.key.0) + 1;
        edit.put_logs(&logs.iter().collect_vec()).await?;
    }
    // So that `export --since` does not take everyone for changed.
    let text = "UPDATE users SET changed_revision = (SELECT changed_revision FROM old_histories WHERE user_key = users.user_key)";
    edit.run(sql!(text)).await.map(drop)
}

/// A history had a recent part and an archive. An item in the recent part replaced the same item in the archive.
fn events_of(row: &AnyRow, now: i64) -> Result<Vec<Feedback>> {
    let recent = unpack(row, ["history", "dislikes", "events"])?;
    let replaced: HashSet<ItemKey> = recent.iter().map(|one| one.item).collect();
    let archive = unpack(row, ["old_history", "old_dislikes", "old_events"])?;
    let events = archive.into_iter().filter(|one| !replaced.contains(&one.item)).chain(recent);
    // Formats 1 and 2 stored times from the future, which no later event could follow.
    Ok(events.sorted_by_key(|one| one.time).map(|one| Feedback { time: one.time.min(now), ..one }).collect())
}

/// The liked and the disliked items had 12 bytes each, for key and time. The liked ones' kinds stood apart.
fn unpack(row: &AnyRow, [liked, disliked, kinds]: [&str; 3]) -> Result<Vec<Feedback>> {
    let bytes = |column: &str| row.field::<Option<&[u8]>>(column).map(Option::unwrap_or_default);
    let mut events = Vec::new();
    for (column, liked) in [(liked, true), (disliked, false)] {
        events.extend(bytes(column)?.as_chunks().0.iter().map(|&[a, b, c, d, time @ ..]: &[u8; 12]| Feedback {
            liked,
            ..Feedback::like(ItemKey(u32::from_le_bytes([a, b, c, d])), i64::from_le_bytes(time))
        }));
    }
    for (one, key) in events.iter_mut().zip(unpack_keys(bytes(kinds)?)) {
        one.event = EventKey(key);
    }
    Ok(events)
}

fn deferred_click(row: &AnyRow) -> Result<Click> {
    Ok(Click {
        user: row.parsed("user_id")?,
        item: row.parsed("item_id")?,
        time: row.field("at")?,
        liked: row.field::<i64>("liked")? != 0,
        rating: None,
        event: row.maybe_parsed("event")?,
        is_misdated: false,
    })
}
