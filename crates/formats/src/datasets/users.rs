//! The table of users, whose columns are attributes.

use std::borrow::Cow;

use chrono::DateTime;
use itertools::Itertools;
use recuse_core::dataset::AttributeName;
use recuse_core::error::Result;

use super::intake::Intake;
use crate::cells::numbers::is_digits;
use crate::table::{Column, Row, Table};

pub const ID: Column = Column::called(&["user_id", "user", "id"]).with_flag("--users-id-column");

/// Every named column but the id is an attribute.
pub fn read(mut table: Table, id: Column, intake: &mut Intake) -> Result<()> {
    let id = table.required(id, "user id")?;
    let mut attributes: Vec<(usize, AttributeName)> = Vec::new();
    for column in table.unused() {
        if !table.name(column).is_empty() {
            let name = table.name(column).parse().map_err(|cause| table.fault(cause))?;
            attributes.push((table.read_as(column, "attribute")?, name));
        }
    }
    let known = &intake.shared.attributes;
    let new = attributes.iter().filter(|(_, name)| !known.contains_key(name)).count();
    if new > 0 {
        AttributeName::check_count(known.len() + new).map_err(|cause| table.fault(cause))?;
    }
    if attributes.is_empty() {
        return Err(table.fault("expected a column for each attribute beside `user_id`, and found none"));
    }

    intake.preview(&table, &["user id"]);
    table.for_each(|row| {
        let Some([user]) = intake.ids(row, [(id, "user")])? else { return Ok(()) };
        intake.preview_row(|| vec![user.usual.to_string()]);
        attributes.iter().try_for_each(|(column, name)| intake.add_label(row, &user, name, &label_in(row, *column)?))
    })
}

/// Empty for unknown, and a number or a date in its plain form.
fn label_in<'a>(row: &'a Row, column: usize) -> Result<Cow<'a, str>> {
    if row.is_na(column) {
        row.remark("labels are written like NA or NULL, and are read as unknown; --keep-na takes them for values");
        return Ok("".into());
    }
    let text = row.cell(column);
    if is_year_last(text) {
        if let Some(time) =
            row.has_time_format().then(|| row.time_of(text).ok()).flatten().and_then(DateTime::from_timestamp_micros)
        {
            return Ok(time.date_naive().to_string().into());
        }
        row.remark("labels are written like 31/01/1990, and are read as classes; --time-format reads them as dates");
    }
    let has_marks = !text.contains(char::is_alphabetic) && text.contains(|letter: char| !letter.is_ascii_digit());
    let number = if has_marks { row.number(column)? } else { None };
    Ok(number.map_or(text.into(), |number| number.to_string().into()))
}

/// A date whose day and month could be in either order.
fn is_year_last(text: &str) -> bool {
    let parts = text.split(['/', '.', '-', ' ', ',']).filter(|part| !part.is_empty()).next_array();
    let is_day = |part: &str| part.len() <= 2 && is_digits(part);
    parts.is_some_and(|[first, second, year]| {
        (is_day(first) || is_day(second)) && first.len() != 4 && year.len() == 4 && is_digits(year)
    })
}
