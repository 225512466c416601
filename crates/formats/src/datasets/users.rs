//! The table of users, whose columns are attributes.

use std::borrow::Cow;

use chrono::DateTime;
use itertools::Itertools;
use recuse_core::dataset::AttributeName;
use recuse_core::error::{Code, Result};

use super::intake::Intake;
use crate::cells::numbers::is_digits;
use crate::table::{Column, Row, Table};

pub const ID: Column = Column::called(&["user_id", "user", "id"]).with_flag("--users-id-column");

/// Every named column but the id is an attribute, unless the user has chosen some.
pub fn read(mut table: Table, id: Column, intake: &mut Intake) -> Result<()> {
    let id = table.required(id, "user id")?;
    let attributes = attribute_columns(&mut table, intake)?;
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

fn attribute_columns(table: &mut Table, intake: &Intake) -> Result<Vec<(usize, AttributeName)>> {
    let mut attributes = Vec::new();
    let named = table.unused().into_iter().filter(|&column| !table.name(column).is_empty()).collect_vec();
    for &column in &named {
        match table.name(column).parse() {
            Ok(name) if intake.reads_attribute(&name) => attributes.push((table.read_as(column, "attribute")?, name)),
            Err(cause) if intake.attributes.is_none() => {
                let name = table.name(column);
                return Err(table.fault(format!(
                    "for the column `{name:.40}`, {cause}; if it is none, name the others with --attributes"
                )));
            }
            _ => {}
        }
    }
    if let Some(name) =
        intake.attributes.iter().flatten().find(|name| attributes.iter().all(|(_, found)| found != *name))
    {
        let valid = named.iter().map(|&column| format!("{:.64}", table.name(column))).sorted().join(", ");
        return Err(Code::UnknownAttribute
            .because(format!("the users table has no column `{name}`; its attributes are {valid}")));
    }
    Ok(attributes)
}

/// Empty for unknown, and a number or a date in its plain form.
fn label_in<'a>(row: &'a Row, column: usize) -> Result<Cow<'a, str>> {
    if row.is_na(column) {
        row.remark("labels are written like NA or NULL, and are read as unknown; --keep-na takes them for values");
        return Ok("".into());
    }
    let text = row.cell(column);
    // A spreadsheet's mark for text.
    let text = text.strip_prefix('\'').filter(|rest| !rest.contains('\'')).unwrap_or(text);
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
