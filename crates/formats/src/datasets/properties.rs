//! The columns of a table of items that are the items' properties.

use std::collections::HashSet;

use itertools::Itertools;
use recuse_core::dataset::{ItemDetails, Property, PropertyChanges, PropertyName};
use recuse_core::error::Result;

use crate::table::{Column, Row, Table};

/// A JSON object of them, as the API has it.
const OBJECT: Column = Column::called(&["properties"]);

#[derive(Default)]
pub struct PropertyColumns {
    single: Vec<(usize, PropertyName)>,
    object: Option<usize>,
    /// Columns that nobody asked for never refuse a table.
    are_chosen: bool,
    /// The columns in which a number has been read, and those in which a text has.
    with_numbers: HashSet<usize>,
    with_texts: HashSet<usize>,
}

impl PropertyColumns {
    /// The `chosen` columns, or else all that have no other role.
    pub fn of(table: &mut Table, chosen: Option<&[String]>) -> Result<Self> {
        let Some(chosen) = chosen else { return Self::all_unused(table) };
        let mut single = Vec::new();
        for name in chosen.iter().filter(|name| !name.is_empty()) {
            let column = table.required(Column::called(&[]).named(Some(name)).with_flag("--properties"), "property")?;
            single.push((column, name.parse().map_err(|cause| table.fault(cause))?));
        }
        Ok(Self { single, are_chosen: true, ..Self::default() })
    }

    fn all_unused(table: &mut Table) -> Result<Self> {
        let object = table.optional(OBJECT, "properties")?;
        let usable = table.unused().into_iter().filter(|&column| table.is_well_named(column));
        let mut single = usable.filter_map(|column| Some((column, table.name(column).parse().ok()?))).collect_vec();
        if single.len() > PropertyName::MAX_COUNT {
            table.note("it has too many columns for all to be properties; --properties chooses some");
            single.clear();
        }
        for &(column, _) in &single {
            table.read_as(column, "property")?;
        }
        Ok(Self { single, object, ..Self::default() })
    }

    /// An empty cell deletes a stored property.
    pub fn read(&mut self, row: &Row) -> Result<PropertyChanges> {
        let mut properties = PropertyChanges::new();
        if let Some(text) = self.object.and_then(|column| row.value(column)) {
            match serde_json::from_str(text) {
                Ok(flat) => properties = flat,
                Err(_) => row.remark("cells of `properties` are no flat JSON objects, and are left out"),
            }
        }
        for (column, name) in &self.single {
            let value = row.value(*column).map(|text| self.value_of(row, *column, text)).transpose()?.flatten();
            let is_new_kind = match value {
                Some(Property::Number(_)) => self.with_numbers.insert(*column),
                Some(Property::Text(_)) => self.with_texts.insert(*column),
                _ => false,
            };
            if is_new_kind && self.with_numbers.contains(column) && self.with_texts.contains(column) {
                row.remark("properties have both numbers and texts, such as 12 and $12; a condition with < or > passes no text");
            }
            properties.insert(name.clone(), value);
        }
        Ok(properties)
    }

    fn value_of(&self, row: &Row, column: usize, text: &str) -> Result<Option<Property>> {
        if !self.are_chosen && (text.chars().nth(ItemDetails::MAX_TEXT_CHARS).is_some() || text.contains('\0')) {
            row.remark("values are too long for a property, and are left out");
            return Ok(None);
        }
        let has_marks = !text.contains(char::is_alphabetic) && text.contains([',', '.']);
        let number = match has_marks.then(|| row.number(column)).transpose() {
            Err(_) if !self.are_chosen => {
                row.remark(
                    "properties are written like 1,234, and are left out; --decimal-mark says which number that is",
                );
                return Ok(None);
            }
            outcome => outcome?.flatten(),
        };
        Ok(Some(Property::of_text(&number.map_or(text.into(), |number| number.to_string()))))
    }
}
