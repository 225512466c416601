//! The three plain tables: interactions, users and items.

use std::path::Path;

use itertools::Itertools;
use recuse_core::dataset::{AttributeName, Dataset, Interaction, ItemDetails, ItemKey, Label, UserKey};
use recuse_core::error::Result;
use recuse_core::progress::Progress;

use super::table::{Column, Row, Table};
use super::timestamp;

pub const USER: Column = &["user_id", "user"];
pub const ITEM: Column = &["item_id", "item", "movie_id"];
const RATING: Column = &["rating"];
const TIME: Column = &["timestamp", "time", "datetime", "date"];
const TITLE: Column = &["title", "movie_title", "name"];
const CATEGORIES: Column = &["categories", "category", "genres", "genre", "class"];

/// How R, MySQL and others write a missing value.
fn is_null(text: &str) -> bool {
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

pub fn read_interactions_file(path: &Path, layout: Layout, progress: &Progress, dataset: &mut Dataset) -> Result<()> {
    read_interactions(Table::with_header(path, &[layout.user, layout.item], progress)?, layout, dataset)
}

/// Rows without a time column all get the present time, so they keep the order of the file.
pub fn read_interactions(table: Table, layout: Layout, dataset: &mut Dataset) -> Result<()> {
    let optional =
        |named: Option<Column>, usual| named.map_or(Ok(table.column(usual)), |name| table.required(name).map(Some));
    let user = table.required(layout.user)?;
    let item = table.required(layout.item)?;
    let rating = optional(layout.rating, RATING)?;
    let time = optional(layout.time, TIME)?;
    let positive = optional(layout.positive, &[])?;
    let now = chrono::Utc::now().timestamp_micros();
    dataset.untimed = time.is_none();
    note_ignored(&table, &[Some(user), Some(item), rating, time, positive], dataset);
    table.for_each(|row| {
        if let Some(text) = positive.map(|column| row.cell(column))
            && text.parse::<f64>().map_err(|_| row.fault(format!("expected 0 or 1 for a click, not {text:.40?}")))? == 0.0
        {
            return Ok(());
        }
        let user = dataset.user(row.cell(user)).map_err(|cause| row.fault(cause))?;
        let item = dataset.item(row.cell(item)).map_err(|cause| row.fault(cause))?;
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
        dataset.interactions.push(Interaction { user, item, time, rating, liked: true });
        Ok(())
    })
}

/// Every named column but the id is an attribute.
pub fn read_users(table: Table, id: Column, dataset: &mut Dataset) -> Result<()> {
    let id = table.required(id)?;
    let columns: Vec<(usize, AttributeName)> = (table.other_columns(&[Some(id)]).into_iter())
        .map(|(column, name)| Ok((column, name.parse().map_err(|cause| table.fault(cause))?)))
        .collect::<Result<_>>()?;
    if columns.is_empty() {
        return Err(table.fault("expected a column for each attribute beside `user_id`, and found none"));
    }
    read_labels(table, id, &columns, dataset)
}

pub fn read_labels(table: Table, id: usize, columns: &[(usize, AttributeName)], dataset: &mut Dataset) -> Result<()> {
    table.for_each(|row| {
        let user = dataset.user(row.cell(id)).map_err(|cause| row.fault(cause))?;
        columns.iter().try_for_each(|(column, name)| add_label(row, user, name, row.cell(*column), dataset))
    })?;
    // NA is also Namibia, so this is only a hint.
    for (_, name) in columns {
        let mut labels = dataset.labels[name].values().flatten();
        if labels.any(|label| is_null(label.expose()) && !dataset.attributes[name].missing.contains(label)) {
            dataset.notes.push(format!("`{name}` has a class spelt like NA or NULL; if that means unknown, import again with `--missing {name}=VALUE`"));
        }
    }
    Ok(())
}

/// No error here quotes the value: that would tie it to a line, and so to a user.
pub fn add_label(row: &Row, user: UserKey, name: &AttributeName, text: &str, dataset: &mut Dataset) -> Result<()> {
    let label = Label::parse(text).map_err(|cause| row.fault(format!("in the column `{name}`, {cause}")))?;
    let attribute = dataset.attributes.entry(name.clone()).or_default();
    if label.as_ref().is_some_and(|label| !attribute.accepts(label)) {
        return Err(row.fault(format!(
            "`{name}` has bins, and this value is not a number; if it means unknown, pass `--missing {name}=VALUE`"
        )));
    }
    match dataset.labels.entry(name.clone()).or_default().insert(user, label.clone()) {
        Some(earlier) if earlier != label => {
            Err(row.fault(format!("an earlier line gives this user another `{name}`")))
        }
        _ => Ok(()),
    }
}

/// Categories are separated by bars, or in RecBole's files by spaces.
pub fn read_items(table: Table, id: Column, dataset: &mut Dataset) -> Result<()> {
    let id = table.required(id)?;
    let title = table.column(TITLE);
    let categories = table.column(CATEGORIES);
    let separator =
        if categories.is_some_and(|column| table.names()[column].ends_with(":token_seq")) { ' ' } else { '|' };
    note_ignored(&table, &[Some(id), title, categories], dataset);
    table.for_each(|row| {
        let item = dataset.item(row.cell(id)).map_err(|cause| row.fault(cause))?;
        let split = |column| {
            row.cell(column).split(['|', separator]).map(str::trim).filter(|one| !one.is_empty()).map(String::from)
        };
        let details = ItemDetails {
            title: title.map(|title| row.cell(title).to_owned()),
            categories: categories.map(|column| split(column).collect()),
        };
        add_details(row, item, details, dataset)
    })
}

pub fn add_details(row: &Row, item: ItemKey, details: ItemDetails, dataset: &mut Dataset) -> Result<()> {
    if details.title.iter().chain(details.categories.iter().flatten()).any(|text| text.contains('\0')) {
        return Err(row.fault("the text holds a NUL character"));
    }
    match dataset.details.insert(item, details.clone()) {
        Some(earlier) if earlier != details => Err(row.fault("an earlier line describes this item differently")),
        _ => Ok(()),
    }
}

fn note_ignored(table: &Table, used: &[Option<usize>], dataset: &mut Dataset) {
    let ignored = table.other_columns(used).iter().map(|(_, name)| name).join(", ");
    if !ignored.is_empty() {
        dataset.notes.push(format!("{}: ignored the columns {ignored}", table.path().display()));
    }
}
