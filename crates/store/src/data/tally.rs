//! Brings into the logs and the counts what has happened without the lock on the data: clicks, merges and new rules.

use std::collections::HashMap;

use indexmap::IndexMap;
use itertools::Itertools;
use recuse_core::dataset::{EventKey, EventName, EventRules, Feedback, ItemId, ItemKey, UserDigest, UserId, append};
use recuse_core::error::Result;
use sqlx::any::AnyRow;

use super::clicks::clicked;
use super::editor::Outcome;
use super::logs::UserLog;
use crate::db::columns::Columns;
use crate::db::counters::Counter;
use crate::db::transaction::{CHUNK_ROWS, ReadTransaction};
use crate::db::write::WriteTransaction;

/// Clicks in memory at a time.
const CLICKS_PER_PART: i64 = 50_000;

/// The stored ids whose person has changed after the revision `$1`, and that are still counted for the old one.
const MISCOUNTED: &str = concat!(
    "SELECT digest FROM linked_ids WHERE ",
    changed_since!("changed_revision"),
    " AND person <> (SELECT COALESCE(counted_for, digest) FROM users WHERE users.digest = linked_ids.digest)"
);

struct StoredClick {
    number: i64,
    user: UserId,
    /// `None` if a correction has voided the click.
    item: Option<ItemId>,
    kind: Option<EventName>,
    /// Its item has no key yet.
    event: Feedback,
}

fn stored_click(row: &AnyRow) -> Result<StoredClick> {
    Ok(StoredClick {
        number: row.field("number")?,
        user: row.parsed("user_id")?,
        item: row.field::<&str>("item_id")?.parse().ok(),
        kind: row.field::<&str>("event")?.parse().ok(),
        event: clicked(row.field("packed")?, ItemKey(0))?,
    })
}

impl ReadTransaction {
    /// Whether a tally would change anything.
    pub async fn is_tally_due(&mut self) -> Result<bool> {
        let since = self.counter(Counter::TalliedLinks).await?;
        Ok(self.newest_click().await?.is_some()
            || self.any(sql!("SELECT digest FROM linked_ids WHERE changed_revision > $1 LIMIT 1", since)).await?
            || self.tallied_rules().await? != self.event_rules().await?)
    }

    async fn newest_click(&mut self) -> Result<Option<i64>> {
        self.one(sql!("SELECT MAX(number) FROM clicks")).await?.field(0)
    }

    pub async fn event_names(&mut self) -> Result<HashMap<EventKey, EventName>> {
        let names = self.all(sql!("SELECT name FROM event_names"), |row| row.parsed::<EventName>("name")).await?;
        Ok(names.into_iter().map(|name| (name.key(), name)).collect())
    }
}

impl WriteTransaction {
    /// Makes the counts those of all the events so far, by `rules`. Needs the lock on the data.
    pub async fn tally(&mut self, rules: &EventRules) -> Result<()> {
        self.pack_clicks().await?;
        self.count_merges().await?;
        if self.tallied_rules().await? != *rules {
            self.recount(rules).await?;
            self.changed_data = true;
        }
        Ok(())
    }

    async fn count_merges(&mut self) -> Result<()> {
        let since = self.counter(Counter::TalliedLinks).await?;
        // Read first: a merge that commits meanwhile is then looked at again.
        let revision = self.state().await?.revision;
        let ids: Vec<UserDigest> = self.all(sql!(MISCOUNTED, since), |row| row.parsed("digest")).await?;
        let mut editor = self.editor().await?;
        for part in ids.chunks(CHUNK_ROWS) {
            editor.edit_stored(part, |_, _| Outcome::Unchanged).await?;
        }
        editor.finish().await?;
        self.set_counter(Counter::TalliedLinks, revision).await
    }

    /// Moves the clicks so far into the logs, and creates their unknown users and items. Needs the lock on the data.
    pub async fn pack_clicks(&mut self) -> Result<()> {
        let Some(newest) = self.newest_click().await? else { return Ok(()) };
        let expired_before = self.retention_cutoff().await?;
        let mut packed = 0;
        while packed < newest {
            let text = "SELECT * FROM clicks WHERE number > $1 AND number <= $2 ORDER BY number LIMIT $3";
            let clicks = self.all(sql!(text, packed, newest, CLICKS_PER_PART), stored_click).await?;
            packed = clicks.last().map_or(newest, |click| click.number);
            self.pack(&clicks, expired_before).await?;
        }
        self.run(sql!("DELETE FROM clicks WHERE number <= $1", newest)).await?;
        self.changed_data = true;
        self.set_counter(Counter::PackedClicks, newest).await
    }

    async fn pack(&mut self, clicks: &[StoredClick], expired_before: i64) -> Result<()> {
        let is_expired = |click: &StoredClick| click.event.time < expired_before;
        let items =
            clicks.iter().filter(|click| !is_expired(click)).flat_map(|click| &click.item).unique().collect_vec();
        let (keys, _) = self.merge_items(&items.iter().map(|&id| (id, None)).collect_vec()).await?;
        let keys: HashMap<&ItemId, ItemKey> = items.into_iter().zip(keys).collect();
        self.add_event_names(&clicks.iter().flat_map(|click| &click.kind).unique().collect_vec()).await?;

        let mut by_user = IndexMap::<&UserId, Vec<&StoredClick>>::new();
        clicks.iter().for_each(|click| by_user.entry(&click.user).or_default().push(click));
        let mut editor = self.editor().await?;
        for part in by_user.into_iter().collect_vec().chunks(CHUNK_ROWS) {
            let take_in = |place: usize, log: &mut UserLog| {
                let own = &part[place].1;
                let kept = own.iter().filter(|click| !is_expired(click));
                append(
                    &mut log.events,
                    kept.filter_map(|one| Some(Feedback { item: keys[one.item.as_ref()?], ..one.event })),
                );
                match own.last() {
                    Some(last) if !own.iter().any(|click| is_expired(click)) => Outcome::TookClicks(last.number),
                    _ => Outcome::Edited,
                }
            };
            editor.edit(&part.iter().map(|&(id, _)| (id.digest(), Some(id))).collect_vec(), take_in).await?;
        }
        editor.finish().await.map(drop)
    }

    /// Keeps the names, of which a log stores only the keys.
    pub async fn add_event_names(&mut self, names: &[&EventName]) -> Result<()> {
        let text = "INSERT INTO event_names VALUES {} ON CONFLICT DO NOTHING";
        self.batched(text, 1, names, |query, name| query.bind(name.as_str())).await.map(drop)
    }
}
