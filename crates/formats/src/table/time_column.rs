//! The times of a table's rows, checked against each other and against its other columns of times.

use chrono::Utc;
use recuse_core::error::Result;

use super::{Column, Row, Table};
use crate::cells::numbers::is_digits;
use crate::timestamp;

/// The more exact first.
pub const TIME: Column = Column::called(&["timestamp", "datetime", "time", "date"]).with_flag("--time-column");

const DAY: i64 = 86_400_000_000;
/// Smaller numbers are counters, durations or day numbers, rather than Unix times.
pub const END_OF_1970: i64 = 365 * DAY;
/// A local date and a time in UTC may be so far apart.
const MAX_DISAGREEMENT: i64 = 2 * DAY;

pub struct TimeColumn {
    chosen: (usize, String),
    /// They have a time's name too.
    rivals: Vec<(usize, String)>,
    /// Whether the column's numbers of 8 or 12 digits have been dates.
    has_compact_dates: Option<bool>,
    now: i64,
}

impl TimeColumn {
    pub fn of(table: &mut Table, column: Column) -> Result<Option<Self>> {
        let Some(chosen) = table.optional(column, "time")? else { return Ok(None) };
        let mut rivals = Vec::new();
        for rival in table.candidates(column).into_iter().skip(1) {
            rivals.push((table.read_as(rival, "a check on the time")?, table.name(rival).to_owned()));
        }
        let chosen = (chosen, table.name(chosen).to_owned());
        Ok(Some(Self { chosen, rivals, has_compact_dates: None, now: Utc::now().timestamp_micros() }))
    }

    pub fn is_in(&self, row: &Row) -> bool {
        row.value(self.chosen.0).is_some()
    }

    /// Microseconds since 1970.
    pub fn read(&mut self, row: &Row) -> Result<i64> {
        let text = row.cell(self.chosen.0);
        let is_time_of_day = text.find(':').is_some_and(|place| place <= 2);
        if let Some((date, _)) = self.rivals.last().filter(|_| is_time_of_day) {
            return row.time_of(&format!("{} {text}", row.cell(*date)));
        }

        let time = row.time_of(text)?;
        self.check_rivals(row, time)?;
        if !row.has_time_format() && is_digits(text) {
            self.check_digits(row, text, time)?;
        }
        if time < END_OF_1970 {
            row.remark("times are in 1970 or before; if they are no Unix times, give their form with --time-format");
        } else if time > self.now + MAX_DISAGREEMENT {
            row.remark("times are in the future");
        }
        Ok(time)
    }

    fn check_rivals(&self, row: &Row, time: i64) -> Result<()> {
        let disagrees = |text| match row.time_of(text) {
            Ok(other) => other >= END_OF_1970 && other.abs_diff(time) > MAX_DISAGREEMENT.unsigned_abs(),
            Err(_) => time < END_OF_1970,
        };
        match self.rivals.iter().find(|(column, _)| row.value(*column).is_some_and(disagrees)) {
            None => Ok(()),
            Some((_, rival)) => Err(row.fault(format!(
                "the columns `{}` and `{rival}` give different times; name the right one with --time-column",
                self.chosen.1
            ))),
        }
    }

    fn check_digits(&mut self, row: &Row, digits: &str, time: i64) -> Result<()> {
        let is_ambiguous = match digits.len() {
            8 | 12 => {
                let is_date = timestamp::compact(digits).is_some();
                *self.has_compact_dates.get_or_insert(is_date) != is_date
            }
            // As a Unix time, 2024013109 is in 2034.
            10 => time > self.now + MAX_DISAGREEMENT && timestamp::compact(&format!("{digits}00")).is_some(),
            _ => false,
        };
        if is_ambiguous {
            return Err(row.fault(format!(
                "times such as {digits} may be dates or Unix times; say which with --time-format, such as %Y%m%d or %s"
            )));
        }
        Ok(())
    }
}
