//! The columns of a table of items that are the items' properties. A column's type depends on all its cells, so they
//! are gathered first, and read at the table's end.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use recuse_core::dataset::{Dataset, ItemKey, Property, PropertyName, PropertyType};
use recuse_core::error::Result;

use crate::cells::numbers::is_digits;
use crate::cells::properties::{Notation, TypedValues, Written};
use crate::table::{Column, Row, Table, fault_at};

/// A JSON object of them, as the API has it.
const OBJECT: Column = Column::called(&["properties"]);

struct Cell {
    item: ItemKey,
    line: u64,
    /// The place of its file among the table's parts.
    file: usize,
    /// `None` deletes a stored value.
    value: Option<Written>,
}

#[derive(Default)]
pub struct PropertyColumns {
    single: Vec<(usize, PropertyName)>,
    object: Option<usize>,
    /// Columns that nobody asked for may hold what no property can, such as long descriptions.
    are_chosen: bool,
    cells: BTreeMap<PropertyName, Vec<Cell>>,
    files: Vec<PathBuf>,
    /// How many cells of a column were passed over, and why.
    unread: BTreeMap<(PropertyName, &'static str), usize>,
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

    pub fn gather(&mut self, row: &Row, item: ItemKey) {
        let object = self.object.and_then(|column| row.value(column)).map(serde_json::from_str::<BTreeMap<_, _>>);
        if object.as_ref().is_some_and(|parsed| parsed.is_err()) {
            row.remark("cells of `properties` are no JSON objects, and are left out");
        }
        if self.files.last().is_none_or(|last| last != row.path()) {
            self.files.push(row.path().into());
        }
        // Such as #REF!. It says that a formula broke, and not that the item has no value.
        let is_error = |column: usize| row.is_na(column) && row.cell(column).starts_with('#');
        let (broken, sound): (Vec<_>, Vec<_>) = self.single.iter().partition(|&&(column, _)| is_error(column));
        for (_, name) in broken {
            *self.unread.entry((name.clone(), "is a spreadsheet's error")).or_default() += 1;
        }
        let single = sound.into_iter().map(|(column, name)| (name.clone(), row.written(*column)));
        for (name, value) in single.chain(object.and_then(|parsed| parsed.ok()).into_iter().flatten()) {
            match value.as_ref().and_then(Written::obstacle).filter(|_| !self.are_chosen) {
                Some(obstacle) => *self.unread.entry((name, obstacle)).or_default() += 1,
                None => {
                    let cell = Cell { item, line: row.line, file: self.files.len() - 1, value };
                    self.cells.entry(name).or_default().push(cell);
                }
            }
        }
    }

    /// Puts the values into the items' details, and their types into `dataset`, which has those of the catalogue.
    pub fn read(self, notation: Notation, table: &Path, dataset: &mut Dataset) -> Result<()> {
        let mut notes = Vec::new();
        let mut new_types = Vec::new();
        for (name, cells) in &self.cells {
            let filled = cells.iter().filter_map(|cell| Some((cell, cell.value.as_ref()?))).collect_vec();
            let mut values = Vec::new();
            if !filled.is_empty() {
                let written = filled.iter().map(|&(_, value)| value).collect_vec();
                let stored = dataset.typings.get(name).cloned();
                let typed = notation.read(name, stored.clone(), &written).map_err(|(place, why)| {
                    let Cell { file, line, .. } = *filled[place].0;
                    fault_at(&self.files[file], line, format!("{why}; `--property-types` changes a property's type"))
                })?;
                let TypedValues { typing, .. } = &typed;
                new_types.extend(
                    typing
                        .iter()
                        .filter(|_| stored.is_none())
                        .map(|new| format!("`{}` is {}", name.as_str(), new.in_words())),
                );
                if stored.is_none() && typing.as_ref().is_some_and(|typing| typing.kind == PropertyType::Text) {
                    notes.extend(doubt_about_text(name, &written, notation));
                }
                dataset.typings.insert(name.clone(), typed.typing);
                values = typed.values;
            }
            let differing = assign(name, cells, values, dataset);
            notes.extend((differing > 0).then(|| {
                format!("{differing} rows repeat an item with another `{}`; the first value counts", name.as_str())
            }));
        }
        notes.extend((!new_types.is_empty()).then(|| format!("of the new properties, {}", new_types.join(", "))));
        notes.extend(self.unread.iter().map(|((name, obstacle), count)| {
            format!("left out {count} cells of `{}`, since each {obstacle}", name.as_str())
        }));
        dataset.notes.extend(notes.iter().map(|note| format!("{}: {note}", table.display())));
        Ok(())
    }
}

/// `values` are those of the cells that have one. Returns how many differ from an earlier row's for the same item.
fn assign(name: &PropertyName, cells: &[Cell], values: Vec<Property>, dataset: &mut Dataset) -> usize {
    let mut values = values.into_iter();
    let mut differing = 0;
    for cell in cells {
        let first = dataset.details.entry(cell.item).or_default().properties.entry(name.clone()).or_default();
        if let Some(value) = cell.value.as_ref().and_then(|_| values.next()) {
            differing += usize::from(*first.get_or_insert_with(|| value.clone()) != value);
        }
    }
    differing
}

/// What to tell the user about a column that has become text, and may be meant otherwise.
fn doubt_about_text(name: &PropertyName, values: &[&Written], notation: Notation) -> Option<String> {
    let name = name.as_str();
    let (texts, others): (Vec<&Written>, Vec<_>) =
        values.iter().partition(|value| notation.type_of(value) == PropertyType::Text);
    if let Some(other) = others.first() {
        let odd = &texts.first().or(others.last())?.text;
        let other = &other.text;
        return Some(format!(
            "`{name}` is text, since it has both {other:.40?} and {odd:.40?}; so < and > cannot compare it"
        ));
    }
    let has_three_numbers = |value: &&Written| {
        let day = value.text.split(' ').next().unwrap_or_default();
        day.split(['/', '.', '-']).map(is_digits).eq([true; 3])
    };
    if texts.iter().all(has_three_numbers) {
        return Some(format!(
            "`{name}` is text; if it has dates, name their `--time-format` and pass `--property-types '{name}=date'`"
        ));
    }
    let whole: HashSet<&str> = texts.iter().map(|value| value.text.as_str()).collect();
    let has_known_part =
        |text: &&str| text.split([',', ';', '|']).any(|part| part != *text && whole.contains(part.trim()));
    let list = texts.iter().map(|value| value.text.as_str()).find(has_known_part)?;
    Some(format!(
        "`{name}` is text, so a condition compares {list:.40?} as a whole; if that is a list, pass \
         `--property-types '{name}=list'` and its `--list-separator`"
    ))
}
