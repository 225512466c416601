//! The table of items: their titles, categories and properties.

use itertools::Itertools;
use recuse_core::dataset::ItemDetails;
use recuse_core::error::{Code, Result};

use super::intake::Intake;
use super::properties::PropertyColumns;
use super::{categories, preview};
use crate::cells::lists;
use crate::cells::properties::Notation;
use crate::table::{Column, Table};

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
    /// What stands between the levels of a category's path, beside `>`.
    pub path_separator: Option<&'a str>,
    /// What stands between the members of a property that is a list.
    pub list_separator: Option<char>,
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
        path_separator: None,
        list_separator: None,
    };
}

pub fn read(mut table: Table, layout: Layout, intake: &mut Intake) -> Result<()> {
    let id = table.required(layout.id, "item id")?;
    let title = table.optional(layout.title, "title")?;
    let categories = table.optional(layout.categories, "categories")?;
    let hidden = table.optional(layout.hidden, "hidden")?;
    let mut properties = PropertyColumns::of(&mut table, layout.properties)?;
    let separator = layout.separator.or(categories.filter(|&column| table.holds_sequences(column)).map(|_| ' '));
    let notation = Notation { list_separator: layout.list_separator, ..table.notation() };
    let file = table.path().to_owned();
    let path = file.display();

    // The items whose categories stand in plain text.
    let mut unlisted = Vec::new();
    let mut described = Vec::new();
    intake.preview(&table, &["item id", "title", "categories"]);
    table.for_each(|row| {
        let Some([item]) = intake.ids(row, [(id, "item")])? else { return Ok(()) };
        let details = ItemDetails {
            title: title.map(|column| row.cell(column).to_owned()),
            categories: categories
                .map(|column| categories::in_cell(row, column, separator, layout.path_separator))
                .transpose()?,
            hidden: hidden.map(|column| row.flag(column)).transpose()?.flatten(),
            ..ItemDetails::default()
        };
        let item = intake.add_details(row, &item, details)?;
        properties.gather(row, item);
        described.push(item);
        unlisted.extend(categories.filter(|&column| lists::bracketed(row.cell(column)).is_none()).map(|_| item));
        Ok(())
    })?;

    properties.read(notation, &file, &mut intake.shared)?;

    let unlisted = unlisted.into_iter().unique().collect_vec();
    if separator.is_none() {
        let notes = categories::split_at_other_marks(&unlisted, &mut intake.shared.details);
        for item in &unlisted {
            let id = intake.shared.items[item.row()].as_str();
            let fault = |cause| Code::InvalidFile.because(format!("{path}: for the item {id:?}, {cause}"));
            intake.shared.details[item].clone().checked().map_err(fault)?;
        }
        intake.shared.notes.extend(notes.map(|note| format!("{path}: {note}")));
    }
    intake.shared.notes.extend(categories::note_on_paths(&intake.shared.details).map(|note| format!("{path}: {note}")));
    for item in described.into_iter().unique().take(preview::ROWS) {
        let ItemDetails { title, categories, .. } = intake.shared.details[&item].clone();
        let id = intake.shared.items[item.row()].as_str().to_owned();
        intake.preview_row(|| vec![id, title.unwrap_or_default(), categories.unwrap_or_default().join(" | ")]);
    }
    Ok(())
}
