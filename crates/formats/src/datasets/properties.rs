//! The columns of a table of items that are the items' properties.

use itertools::Itertools;
use recuse_core::dataset::{ItemDetails, Property, PropertyChanges, PropertyName};
use recuse_core::error::Result;

use crate::table::{Column, Row, Table};

/// A JSON object of them, as the API has it.
const OBJECT: Column = Column::called(&["properties"]);

pub struct PropertyColumns {
    single: Vec<(usize, PropertyName)>,
    object: Option<usize>,
    /// Columns that nobody asked for never refuse a table.
    are_chosen: bool,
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
        Ok(Self { single, object: None, are_chosen: true })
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
        Ok(Self { single, object, are_chosen: false })
    }

    /// An empty cell deletes a stored property.
    pub fn read(&self, row: &Row) -> Result<PropertyChanges> {
        let mut properties = PropertyChanges::new();
        if let Some(text) = self.object.and_then(|column| row.value(column)) {
            match serde_json::from_str(text) {
                Ok(flat) => properties = flat,
                Err(_) => row.remark("cells of `properties` are no flat JSON objects, and are left out"),
            }
        }
        for (column, name) in &self.single {
            let value = row.value(*column).map(|text| self.value_of(row, *column, text)).transpose()?;
            properties.insert(name.clone(), value.flatten());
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
