//! The table of interactions.

use chrono::{DateTime, SecondsFormat, Utc};
use recuse_core::dataset::{EventKey, EventName};
use recuse_core::error::{Error, Result};

use super::intake::{Intake, Reaction};
use crate::table::{Column, Filters, Header, Row, RowFilter, TIME, Table, TimeColumn};

pub const USER: Column = Column::called(&["user_id", "user"]).with_flag("--user-column");
pub const ITEM: Column = Column::called(&["item_id", "item", "movie_id"]).with_flag("--item-column");
const RATING: Column = Column::called(&["rating"]).with_flag("--rating-column");
const EVENT: Column =
    Column::called(&["event", "event_type", "event_name", "feedback_type"]).with_flag("--event-column");
const LIKED: Column = Column::called(&["liked"]);
/// Not every value of such a column is a sign of liking.
const TELLING: Column = Column::called(&[
    "action",
    "type",
    "behavior",
    "behavior_type",
    "interaction_type",
    "feedback",
    "reaction",
    "vote",
    "status",
    "label",
    "click",
    "clicked",
    "is_click",
    "like",
    "is_like",
    "dislike",
]);
/// With more, the column holds no kinds.
const MAX_EVENT_NAMES: usize = 1000;

/// What an interactions table calls its columns, and which of its rows count.
#[derive(Clone, Copy)]
pub struct Layout<'a> {
    pub user: Column<'a>,
    pub item: Column<'a>,
    pub rating: Column<'a>,
    pub time: Column<'a>,
    pub event: Column<'a>,
    pub only: &'a [RowFilter],
}

impl<'a> Layout<'a> {
    pub const PLAIN: Self = Self { user: USER, item: ITEM, rating: RATING, time: TIME, event: EVENT, only: &[] };

    pub fn header(&self) -> Header<'a> {
        Header::named_or_numbered(vec![self.user, self.item], "--header")
    }
}

/// Rows without a time column all get the present time, so they keep the order of the file.
pub fn read(mut table: Table, layout: Layout, intake: &mut Intake) -> Result<()> {
    let user = table.required(layout.user, "user id")?;
    let item = table.required(layout.item, "item id")?;
    let rating = table.optional(layout.rating, "rating")?;
    let mut times = TimeColumn::of(&mut table, layout.time)?;
    let event = table.optional(layout.event, "event")?;
    let liked = table.optional(LIKED, "liked")?;
    let mut filters = Filters::on(&mut table, layout.only)?;
    let unread = table.candidates(TELLING).into_iter().filter(|column| table.unused().contains(column));
    for column in event.filter(|_| layout.only.is_empty()).into_iter().chain(unread) {
        let name = table.name(column);
        let weights = if event == Some(column) { ", and the setting `events` how much" } else { "" };
        table.note(format!("every row counts, whatever its `{name}`; `--only {name}=VALUE` says which do{weights}"));
    }
    if times.is_none() && table.unused().iter().any(|&column| !table.name(column).is_empty()) {
        table.note("no time is read, so the rows keep their order; --time-column names a column of times");
    }

    let now = Utc::now().timestamp_micros();
    let path = table.path().to_owned();
    let mut count = 0;
    intake.shared.untimed = times.is_none();
    intake.preview(&table, &["user id", "item id", "rating", "time"]);
    table.for_each(|row| {
        if !filters.pass(row) {
            intake.skipped.filtered_out += 1;
            return Ok(());
        }
        let Some([user, item]) = intake.ids(row, [(user, "user"), (item, "item")])? else { return Ok(()) };
        let rating = rating.map(|column| rating_in(row, column, intake.compares_ratings())).transpose()?.flatten();
        let time = times.as_mut().map(|times| times.read(row)).transpose()?;

        count += 1;
        intake.preview_row(|| {
            let time = time.and_then(DateTime::from_timestamp_micros);
            let time = time.map(|time| time.to_rfc3339_opts(SecondsFormat::AutoSi, true));
            let rating = rating.map(|rating| rating.to_string());
            vec![user.usual.to_string(), item.usual.to_string(), rating.unwrap_or_default(), time.unwrap_or_default()]
        });
        let event = event.map(|column| event_in(row, column, intake)).transpose()?.unwrap_or_default();
        let liked = liked.map(|column| row.flag(column)).transpose()?.flatten().unwrap_or(true);
        intake.add_interaction(row, [&user, &item], Reaction { time: time.unwrap_or(now), rating, liked, event })
    })?;

    filters.check_values()?;
    if count == 0 {
        return Err(Error::file(&path, "every row is skipped, by --only or for want of an id"));
    }
    Ok(())
}

fn event_in(row: &Row, column: usize, intake: &mut Intake) -> Result<EventKey> {
    let refused = |cause: String| row.fault(format!("{cause}; `--event-column ''` reads no events"));
    let Some(text) = row.value(column) else { return Ok(EventKey::default()) };
    let name: EventName = text.parse().map_err(|cause: Error| refused(cause.detail))?;
    let key = name.key();
    intake.shared.events.insert(name);
    match intake.shared.events.len() {
        ..=MAX_EVENT_NAMES => Ok(key),
        _ => Err(refused(format!("there are over {MAX_EVENT_NAMES} kinds of event"))),
    }
}

/// Whether 1,234 is more than 2 matters only if it `is_compared`.
fn rating_in(row: &Row, column: usize, is_compared: bool) -> Result<Option<f32>> {
    let Some(text) = row.value(column) else { return Ok(None) };
    match row.number(column) {
        Ok(Some(number)) => Ok(Some(number as f32)),
        Ok(None) => Err(row.fault(format!("the rating {text:.40?} is not a number"))),
        Err(ambiguous) if is_compared => Err(ambiguous),
        Err(_) => {
            row.remark(
                "ratings are written like 1,234, and count as likes whatever that is; --decimal-mark says which number",
            );
            Ok(None)
        }
    }
}
