//! The table of items: their titles, categories and properties.

use std::collections::HashSet;

use itertools::Itertools;
use recuse_core::dataset::missing::is_na;
use recuse_core::dataset::{ItemDetails, ItemKey};
use recuse_core::error::{Code, Result};

use super::intake::Intake;
use super::preview;
use super::properties::PropertyColumns;
use crate::cells::lists::{self, OfObjects};
use crate::table::{Column, Row, Table};

/// MovieLens writes this for none.
const NO_GENRES: &str = "(no genres listed)";

#[derive(Clone, Copy)]
pub struct Layout<'a> {
    pub id: Column<'a>,
    pub title: Column<'a>,
    pub categories: Column<'a>,
    pub hidden: Column<'a>,
    /// The columns that are properties. `None` is all the others.
    pub properties: Option<&'a [String]>,
    /// What stands between the categories in a cell.
    pub separator: Option<char>,
}

impl Layout<'_> {
    pub const PLAIN: Self = Self {
        id: Column::called(&["item_id", "item", "movie_id", "id"]).with_flag("--items-id-column"),
        title: Column::called(&["title", "movie_title", "name"]).with_flag("--title-column"),
        categories: Column::called(&["categories", "category", "genres", "genre", "class"])
            .with_flag("--categories-column"),
        hidden: Column::called(&["hidden", "is_hidden"]).with_flag("--hidden-column"),
        properties: None,
        separator: None,
    };
}

pub fn read(mut table: Table, layout: Layout, intake: &mut Intake) -> Result<()> {
    let id = table.required(layout.id, "item id")?;
    let title = table.optional(layout.title, "title")?;
    let categories = table.optional(layout.categories, "categories")?;
    let hidden = table.optional(layout.hidden, "hidden")?;
    let mut properties = PropertyColumns::of(&mut table, layout.properties)?;
    let separator = layout.separator.or(categories.filter(|&column| table.holds_sequences(column)).map(|_| ' '));
    let path = table.path().display().to_string();

    // The items whose categories stand in plain text.
    let mut unlisted = Vec::new();
    let mut described = Vec::new();
    intake.preview(&table, &["item id", "title", "categories"]);
    table.for_each(|row| {
        let Some([item]) = intake.ids(row, [(id, "item")])? else { return Ok(()) };
        let details = ItemDetails {
            title: title.map(|column| row.cell(column).to_owned()),
            categories: categories.map(|column| categories_in(row, column, separator)).transpose()?,
            hidden: hidden.map(|column| row.flag(column)).transpose()?.flatten(),
            clears_properties: false,
            properties: properties.read(row)?,
        };
        let item = intake.add_details(row, &item, details)?;
        described.push(item);
        unlisted.extend(categories.filter(|&column| lists::bracketed(row.cell(column)).is_none()).map(|_| item));
        Ok(())
    })?;

    let unlisted = unlisted.into_iter().unique().collect_vec();
    if separator.is_none() {
        let notes = split_at_other_marks(&unlisted, intake);
        for item in &unlisted {
            let id = intake.shared.items[item.row()].as_str();
            let fault = |cause| Code::InvalidFile.because(format!("{path}: for the item {id:?}, {cause}"));
            intake.shared.details[item].clone().checked().map_err(fault)?;
        }
        intake.shared.notes.extend(notes.map(|note| format!("{path}: {note}")));
    }
    for item in described.into_iter().unique().take(preview::ROWS) {
        let ItemDetails { title, categories, .. } = intake.shared.details[&item].clone();
        let id = intake.shared.items[item.row()].as_str().to_owned();
        intake.preview_row(|| vec![id, title.unwrap_or_default(), categories.unwrap_or_default().join(" | ")]);
    }
    Ok(())
}

fn categories_in(row: &Row, column: usize, separator: Option<char>) -> Result<Vec<String>> {
    let text = row.value(column).filter(|&text| text != NO_GENRES).unwrap_or_default();
    match lists::bracketed(text) {
        Some(Ok(entries)) => Ok(tidied(entries.iter().map(String::as_str).filter(|entry| !is_na(entry)))),
        Some(Err(OfObjects)) => Err(row.fault("the categories are objects, and must be a list of names")),
        None => Ok(split(text, &['|', separator.unwrap_or('|')])),
    }
}

/// A mark after a backslash is part of a name, as WooCommerce writes it.
fn split(text: &str, marks: &[char]) -> Vec<String> {
    let mut names = vec![String::new()];
    for letter in text.chars() {
        let last = names.len() - 1;
        if !marks.contains(&letter) {
            names[last].push(letter);
        } else if names[last].ends_with('\\') {
            names[last].pop();
            names[last].push(letter);
        } else {
            names.push(String::new());
        }
    }
    tidied(names.iter().map(String::as_str))
}

fn tidied<'a>(names: impl Iterator<Item = &'a str>) -> Vec<String> {
    names.map(str::trim).filter(|name| !name.is_empty()).map(String::from).collect()
}

/// A comma or a semicolon may be part of a name, as in `Toys, Games & Puzzles`. It separates if no cell has a bar,
/// and if what stands beside it is also found in other company. Returns what to tell the user.
fn split_at_other_marks(unlisted: &[ItemKey], intake: &mut Intake) -> Option<String> {
    const MARKS: [char; 2] = [',', ';'];
    let details = &mut intake.shared.details;
    let plain = || unlisted.iter().filter_map(|item| details[item].categories.as_ref());
    if plain().any(|names| names.len() > 1) {
        return None;
    }
    let example = plain().flatten().find(|name| name.contains(MARKS))?.clone();

    let names: HashSet<&String> = details.values().flat_map(|details| details.categories.iter().flatten()).collect();
    let mut parts = names.iter().flat_map(|name| split(name, &MARKS).into_iter().unique());
    if parts.all_unique() {
        return Some(format!("cells such as {example:.60?} are one category each; --category-separator splits them"));
    }
    for item in unlisted {
        if let Some(names) = details.get_mut(item).and_then(|details| details.categories.as_mut()) {
            *names = names.iter().flat_map(|name| split(name, &MARKS)).collect();
        }
    }
    Some(format!("cells such as {example:.60?} are lists of categories; `--category-separator '|'` keeps them whole"))
}
