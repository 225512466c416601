//! The table of interactions.

use std::collections::BTreeSet;

use chrono::{DateTime, SecondsFormat, Utc};
use itertools::Itertools;
use recuse_core::dataset::Label;
use recuse_core::error::{Error, Result};

use super::intake::Intake;
use crate::table::{Column, Header, Row, Table};
use crate::table::{TIME, TimeColumn};

pub const USER: Column = Column::called(&["user_id", "user"]).with_flag("--user-column");
pub const ITEM: Column = Column::called(&["item_id", "item", "movie_id"]).with_flag("--item-column");
const RATING: Column = Column::called(&["rating"]).with_flag("--rating-column");
/// Not every value of such a column is a sign of liking.
const EVENT: Column =
    Column::called(&["event", "event_type", "event_name", "action", "type", "behavior", "behavior_type", "click"]);
const MAX_VALUES_SHOWN: usize = 10;

/// Only the rows count in which a column has one of these values.
#[derive(Clone, Debug)]
pub struct RowFilter {
    pub column: String,
    /// They are compared as labels are: `Buy` is `buy`, and `1.0` is `1`.
    pub values: Vec<Label>,
}

/// What an interactions table calls its columns, and which of its rows count.
#[derive(Clone, Copy)]
pub struct Layout<'a> {
    pub user: Column<'a>,
    pub item: Column<'a>,
    pub rating: Column<'a>,
    pub time: Column<'a>,
    pub only: &'a [RowFilter],
}

impl<'a> Layout<'a> {
    pub const PLAIN: Self = Self { user: USER, item: ITEM, rating: RATING, time: TIME, only: &[] };

    pub fn header(&self) -> Header<'a> {
        let required = vec![self.user, self.item];
        match required.iter().all(|column| column.name().parse::<u16>().is_ok()) {
            true => Header::Places { required },
            false => Header::With { required, flag: Some("--header"), holds_labels: false },
        }
    }
}

/// Rows without a time column all get the present time, so they keep the order of the file.
pub fn read(mut table: Table, layout: Layout, intake: &mut Intake) -> Result<()> {
    let user = table.required(layout.user, "user id")?;
    let item = table.required(layout.item, "item id")?;
    let rating = table.optional(layout.rating, "rating")?;
    let mut times = TimeColumn::of(&mut table, layout.time)?;
    let mut filters: Vec<_> = layout.only.iter().map(|filter| Filter::on(&mut table, filter)).try_collect()?;
    if let Some(&event) = table.candidates(EVENT).first().filter(|_| filters.is_empty()) {
        let name = table.name(event);
        table.note(format!("every row counts, whatever its `{name}`; `--only {name}=VALUE` says which do"));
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
        if filters.iter_mut().map(|filter| filter.passes(row)).filter(|passes| !passes).count() > 0 {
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
        intake.add_interaction(row, [&user, &item], time.unwrap_or(now), rating)
    })?;

    filters.iter().try_for_each(Filter::check_values).map_err(|cause| Error::file(&path, cause))?;
    if count == 0 {
        return Err(Error::file(&path, "every row is skipped, by --only or for want of an id"));
    }
    Ok(())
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

/// A filter on one table, with the values that it has met.
struct Filter<'a> {
    filter: &'a RowFilter,
    column: usize,
    has_passed: bool,
    others: BTreeSet<String>,
}

impl<'a> Filter<'a> {
    fn on(table: &mut Table, filter: &'a RowFilter) -> Result<Self> {
        let column = table.required(Column::called(&[&filter.column]).with_flag("--only"), "filter")?;
        Ok(Self { filter, column, has_passed: false, others: BTreeSet::new() })
    }

    fn passes(&mut self, row: &Row) -> bool {
        let text = row.cell(self.column);
        let passes = Label::parse(text).ok().flatten().is_some_and(|value| self.filter.values.contains(&value));
        self.has_passed |= passes;
        if !passes && self.others.len() < MAX_VALUES_SHOWN {
            self.others.insert(format!("{text:.40}"));
        }
        passes
    }

    fn check_values(&self) -> Result<(), String> {
        let wanted = self.filter.values.iter().map(Label::expose).join(" or ");
        let cause =
            || format!("no row has {wanted} as its `{}`; its values include {:?}", self.filter.column, self.others);
        self.has_passed.then_some(()).ok_or_else(cause)
    }
}
