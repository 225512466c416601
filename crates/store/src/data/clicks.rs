//! The events that came over HTTP. Adding one takes a single statement, and raises no revision.
//!
//! Their numbers rise in the order of the commits, so a replica learns whose cached history is out of date by asking for
//! the clicks after the last one that it saw.

use itertools::Itertools;
use recuse_core::dataset::{Click, EventName, Feedback, ItemKey, UserDigest};
use recuse_core::error::Result;
use sqlx::AssertSqlSafe;
use sqlx::any::AnyRow;

use super::corrections::Correction;
use super::logs::{MAX_EVENTS, pack, unpack};
use crate::db::columns::{Columns, corrupt};
use crate::db::counters::Counter;
use crate::db::dialect::Dialect;
use crate::db::transaction::ReadTransaction;
use crate::db::write::WriteTransaction;

/// How far a reader has followed the clicks.
#[derive(Clone, Copy, Default)]
pub struct ClickMark {
    /// The number of the newest click that it knows of.
    pub(crate) newest: i64,
    /// The clicks up to this number had been moved into the logs.
    packed: i64,
}

/// The clicks after a [`ClickMark`].
pub struct NewClicks {
    /// Whose they are. `None` if the database has lost clicks, as by a restore, so that anyone may have changed.
    pub people: Option<Vec<UserDigest>>,
    pub mark: ClickMark,
}

/// Selects the `person`, the `first` and the `last` number of each id's clicks, from the number `start` on.
pub(crate) fn select_clicks_from(dialect: &Dialect, start: &str) -> String {
    let [clicks, links] = ["clicks", "linked_ids"].map(|table| dialect.qualified(table));
    format!(
        "SELECT COALESCE((SELECT person FROM {links} AS links WHERE links.digest = clicks.digest), digest) AS person,
            MIN(number) AS first, MAX(number) AS last
         FROM {clicks} AS clicks WHERE number >= {start} GROUP BY digest"
    )
}

impl ClickMark {
    /// Reads the rows of [`select_clicks_from`] this mark's newest click, which is there unless it was packed or lost.
    pub(crate) fn followed_by<'a>(self, rows: impl IntoIterator<Item = &'a AnyRow>) -> Result<NewClicks> {
        let span = |row: &AnyRow| Ok((row.parsed("person")?, row.field("first")?, row.field("last")?));
        let spans: Vec<(UserDigest, i64, i64)> = rows.into_iter().map(span).collect::<Result<_>>()?;
        let is_whole = self.newest <= self.packed || spans.iter().any(|&(_, first, _)| first == self.newest);
        let people = spans.iter().filter(|&&(.., last)| last > self.newest).map(|&(person, ..)| person);
        let newest = spans.iter().map(|&(.., last)| last).fold(self.packed, i64::max);
        Ok(NewClicks { people: is_whole.then(|| people.collect()), mark: Self { newest, ..self } })
    }
}

/// The event in a click's column `packed`, with its item's key.
pub(crate) fn clicked(packed: &[u8], item: ItemKey) -> Result<Feedback> {
    let event = unpack(packed)?.pop().ok_or_else(|| corrupt("packed", "it is empty"))?;
    Ok(Feedback { item, ..event })
}

impl ReadTransaction {
    /// The clicks after `mark` that are not in the logs yet.
    pub async fn clicks_after(&mut self, mark: ClickMark) -> Result<NewClicks> {
        let packed = self.counter(Counter::PackedClicks).await?;
        let rows = self.rows(sql!(AssertSqlSafe(select_clicks_from(&self.dialect, "$1")), mark.newest)).await?;
        ClickMark { packed, ..mark }.followed_by(&rows)
    }
}

impl WriteTransaction {
    /// Stores the clicks of some calls, and returns how many of each were accepted. Needs the lock on the clicks.
    ///
    /// A click is refused if it is dated before its person's deletion, or its id is full. One that repeats a deleted
    /// interaction is accepted, so that the caller learns nothing of that interaction, and is stored without its item.
    pub async fn add_clicks(&mut self, calls: &[&[Click]]) -> Result<Vec<usize>> {
        // Numbers follow the clock where they can, so that those which a restore has undone are not given out again.
        let text = format!(
            "INSERT INTO clicks
            SELECT column1 + (SELECT MAX(number) FROM (SELECT MAX(number) AS number FROM clicks
                    UNION ALL SELECT taken FROM counters WHERE name = '{packed}' UNION ALL SELECT {clock}) AS floors),
                column2, column3,
                CASE WHEN (SELECT at FROM corrections WHERE digest = column2 AND subject = column9) >= column8 THEN '' ELSE column4 END,
                column5, column6, column7
            FROM (VALUES {{}}) AS sent
            WHERE COALESCE((SELECT event_count FROM users WHERE digest = column2), 0) < {MAX_EVENTS}
                AND (SELECT COUNT(*) FROM deleted_users WHERE at >= column8
                    AND digest IN (column2, (SELECT person FROM linked_ids WHERE digest = column2))) = 0
            RETURNING call",
            packed = Counter::PackedClicks,
            clock = if self.dialect.is_sqlite() { "0" } else { postgres_clock!() },
        );
        let numbered = (0_i64..).zip(calls).flat_map(|(call, clicks)| clicks.iter().map(move |click| (call, click)));
        let places = (1..=self.dialect.rows_per_statement() as i64).cycle();
        let rows = places.zip(numbered).collect_vec();
        let stored = self.batched(&text, 9, &rows, |query, &(place, (call, click))| {
            let Click { user, item, time, liked, rating, event, is_misdated } = click;
            let digest = user.digest();
            let kind = event.as_ref().map(EventName::key).unwrap_or_default();
            let packed =
                pack(&[Feedback { liked: *liked, rating: *rating, event: kind, ..Feedback::like(ItemKey(0), *time) }]);
            let query = query.bind(place).bind(digest.to_string()).bind(user.as_str()).bind(item.as_str());
            let query = query.bind(event.as_ref().map_or("", EventName::as_str)).bind(packed).bind(call);
            query.bind(if *is_misdated { i64::MIN } else { *time }).bind(Correction::Interaction(item).subject(digest))
        });

        let mut accepted = vec![0; calls.len()];
        for row in stored.await? {
            accepted[row.key("call")? as usize] += 1;
        }
        Ok(accepted)
    }
}
