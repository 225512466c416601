//! The three plain tables: interactions, users and items.

use std::path::Path;

use itertools::Itertools;
use recuse_core::dataset::{AttributeName, ItemDetails};
use recuse_core::error::Result;
use recuse_core::progress::Progress;

use super::intake::Intake;
use super::table::{Column, Table};
use super::timestamp;

pub const USER: Column = &["user_id", "user"];
pub const ITEM: Column = &["item_id", "item", "movie_id"];
const RATING: Column = &["rating"];
const TIME: Column = &["timestamp", "time", "datetime", "date"];
const TITLE: Column = &["title", "movie_title", "name"];
const CATEGORIES: Column = &["categories", "category", "genres", "genre", "class"];

/// How R, MySQL and others write a missing value.
pub fn is_null(text: &str) -> bool {
    ["na", "n/a", "nan", "null", "\\n"].iter().any(|null| text.eq_ignore_ascii_case(null))
}

/// What an interactions table calls its columns.
#[derive(Clone, Copy)]
pub struct Layout<'a> {
    pub user: Column<'a>,
    pub item: Column<'a>,
    /// If these two are given, the table must have them.
    pub rating: Option<Column<'a>>,
    pub time: Option<Column<'a>>,
    /// A column that is 0 in the rows that are no positives.
    pub positive: Option<Column<'a>>,
}

impl Layout<'_> {
    pub const PLAIN: Self = Self { user: USER, item: ITEM, rating: None, time: None, positive: None };
}

pub fn read_interactions_file(path: &Path, layout: Layout, progress: &Progress, intake: &mut Intake) -> Result<()> {
    read_interactions(Table::with_header(path, &[layout.user, layout.item], progress)?, layout, intake)
}

/// Rows without a time column all get the present time, so they keep the order of the file.
pub fn read_interactions(table: Table, layout: Layout, intake: &mut Intake) -> Result<()> {
    let optional =
        |named: Option<Column>, usual| named.map_or(Ok(table.column(usual)), |name| table.required(name).map(Some));
    let user = table.required(layout.user)?;
    let item = table.required(layout.item)?;
    let rating = optional(layout.rating, RATING)?;
    let time = optional(layout.time, TIME)?;
    let positive = optional(layout.positive, &[])?;
    let now = chrono::Utc::now().timestamp_micros();
    intake.shared.untimed = time.is_none();
    note_ignored(&table, &[Some(user), Some(item), rating, time, positive], intake);
    table.for_each(|row| {
        if let Some(text) = positive.map(|column| row.cell(column))
            && text.parse::<f64>().map_err(|_| row.fault(format!("expected 0 or 1 for a click, not {text:.40?}")))? == 0.0
        {
            return Ok(());
        }
        let number = |text: &str| {
            let number = text.replace(',', ".").parse().ok().filter(|number: &f32| number.is_finite());
            number.ok_or_else(|| row.fault(format!("the rating {text:.40?} is not a number")))
        };
        let rating = rating.map(|rating| row.cell(rating)).filter(|text| !text.is_empty() && !is_null(text)).map(number).transpose()?;
        let time = time.map_or(Ok(now), |time| {
            timestamp::parse(row.cell(time)).ok_or_else(|| {
                row.fault(format!(
                    "the timestamp {:?} is neither a Unix time in plain digits nor an ISO date such as 2024-01-31T09:30:00Z",
                    row.cell(time).chars().take(40).collect::<String>()
                ))
            })
        })?;
        intake.add_interaction(row, [row.cell(user), row.cell(item)], time, rating)
    })
}

/// Every named column but the id is an attribute.
pub fn read_users(table: Table, id: Column, intake: &mut Intake) -> Result<()> {
    let id = table.required(id)?;
    let columns: Vec<(usize, AttributeName)> = (table.other_columns(&[Some(id)]).into_iter())
        .map(|(column, name)| Ok((column, name.parse().map_err(|cause| table.fault(cause))?)))
        .collect::<Result<_>>()?;
    if columns.is_empty() {
        return Err(table.fault("expected a column for each attribute beside `user_id`, and found none"));
    }
    read_labels(table, id, &columns, intake)
}

pub fn read_labels(table: Table, id: usize, columns: &[(usize, AttributeName)], intake: &mut Intake) -> Result<()> {
    table.for_each(|row| {
        columns.iter().try_for_each(|(column, name)| intake.add_label(row, row.cell(id), name, row.cell(*column)))
    })
}

/// Categories are separated by bars, or in RecBole's files by spaces.
pub fn read_items(table: Table, id: Column, intake: &mut Intake) -> Result<()> {
    let id = table.required(id)?;
    let title = table.column(TITLE);
    let categories = table.column(CATEGORIES);
    let separator =
        if categories.is_some_and(|column| table.names()[column].ends_with(":token_seq")) { ' ' } else { '|' };
    note_ignored(&table, &[Some(id), title, categories], intake);
    table.for_each(|row| {
        let split = |column| {
            row.cell(column).split(['|', separator]).map(str::trim).filter(|one| !one.is_empty()).map(String::from)
        };
        let details = ItemDetails {
            title: title.map(|title| row.cell(title).to_owned()),
            categories: categories.map(|column| split(column).collect()),
        };
        intake.add_details(row, row.cell(id), details)
    })
}

fn note_ignored(table: &Table, used: &[Option<usize>], intake: &mut Intake) {
    let ignored = table.other_columns(used).iter().map(|(_, name)| name).join(", ");
    if !ignored.is_empty() {
        intake.shared.notes.push(format!("{}: ignored the columns {ignored}", table.path().display()));
    }
}
