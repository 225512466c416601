//! The one place where a file becomes rows and columns of text, whatever its form.
//!
//! The `opener` tells the form, and gives `records`: `delimited` ones under a `header`, `json_lines`, `parquet`, or a folder
//! of `parts`. A reader finds each `column` by its names, and reads each `row`'s cells by the user's `conventions`.

mod column;
mod conventions;
mod delimited;
mod filter;
mod header;
mod json_lines;
mod opener;
mod parquet;
mod parts;
mod quoting;
mod records;
mod row;
mod time_column;
mod unread;

use std::fmt::Display;
use std::path::{Path, PathBuf};

use csv::{ByteRecord, StringRecord};
use itertools::Itertools;
use recuse_core::error::{Error, Result};

pub use column::{Column, simplified};
pub use conventions::{Conventions, TextEncoding};
pub use filter::{Filters, RowFilter};
pub use header::Header;
pub use opener::Opener;
pub use parts::is_folder_of_parts;
pub use records::fault_at;
pub use row::Row;
pub use time_column::{END_OF_1970, TIME, TimeColumn};

use column::untyped;
use parts::PartFile;
use records::{CellType, NOT_UTF8, Sheet};
use row::Remarks;

use crate::cells::properties::Notation;

/// A reader first says which columns it reads, and as what. Then it visits the rows.
pub struct Table<'a> {
    opener: &'a Opener<'a>,
    path: PathBuf,
    header: Header<'a>,
    /// The only file, or the first of a folder's parts.
    first: Sheet,
    later_parts: Vec<PartFile>,
    /// What each column is read as.
    roles: Vec<Option<&'static str>>,
}

impl<'a> Table<'a> {
    pub fn notation(&self) -> Notation<'a> {
        self.opener.conventions().notation(self.first.delimiter)
    }

    /// A fault of the header.
    pub fn fault(&self, cause: impl Display) -> Error {
        self.first.fault(cause)
    }

    pub fn note(&self, note: impl Display) {
        self.opener.note(&self.path, note);
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Without the type that RecBole appends. A data frame's index has an empty one.
    pub fn name(&self, column: usize) -> &str {
        untyped(&self.first.names[column])
    }

    /// Whether RecBole's header says that spaces separate the values in its cells.
    pub fn holds_sequences(&self, column: usize) -> bool {
        self.first.names[column].ends_with("_seq") && self.name(column) != self.first.names[column]
    }

    /// Each named column, with what it is read as.
    pub fn roles(&self) -> impl Iterator<Item = (&str, Option<&'static str>)> {
        self.roles
            .iter()
            .enumerate()
            .map(|(column, &role)| (self.name(column), role))
            .filter(|(name, _)| !name.is_empty())
    }

    /// All that go by one of the column's names, the best first.
    pub fn candidates(&self, column: Column) -> Vec<usize> {
        column.positions(&self.first.names).collect()
    }

    pub fn required(&mut self, column: Column, role: &'static str) -> Result<usize> {
        self.first.add_nested(column);
        self.roles.resize(self.first.names.len(), None);
        let position = column.positions(&self.first.names).next();
        let position = position.ok_or_else(|| self.fault(self.header.lacks(&[column], &self.first.names)))?;
        self.read_as(position, role)
    }

    /// It is required all the same if the user has named it.
    pub fn optional(&mut self, column: Column, role: &'static str) -> Result<Option<usize>> {
        let wanted = column.is_named_by_user() || !self.candidates(column).is_empty();
        wanted.then(|| self.required(column, role)).transpose()
    }

    pub fn read_as(&mut self, column: usize, role: &'static str) -> Result<usize> {
        if self.first.types[column] == CellType::Unreadable {
            return Err(self.fault(format!("the column `{}` has a type that is not read", self.name(column))));
        }
        let name = simplified(&self.first.names[column]);
        if !name.is_empty() && self.first.names.iter().filter(|other| simplified(other) == name).count() > 1 {
            return Err(self.fault(format!("the header has two columns named `{name}`")));
        } else if self.name(column).contains(char::REPLACEMENT_CHARACTER) {
            return Err(self.fault(NOT_UTF8));
        }
        self.roles[column].get_or_insert(role);
        Ok(column)
    }

    pub fn has_header_on_top(&self) -> bool {
        self.first.header_line == 1
    }

    /// The column that was a data frame's index, if the file says so.
    pub fn index(&self) -> Option<usize> {
        self.first.index
    }

    /// Whether a column can be read by its name, without a fault of the header.
    pub fn is_well_named(&self, column: usize) -> bool {
        let name = &self.first.names[column];
        !name.contains(char::REPLACEMENT_CHARACTER)
            && self.first.names.iter().filter(|other| simplified(other) == simplified(name)).count() == 1
    }

    /// The readable columns that have no role yet.
    pub fn unused(&self) -> Vec<usize> {
        let is_unused =
            |&column: &usize| self.roles[column].is_none() && self.first.types[column] != CellType::Unreadable;
        (0..self.roles.len()).filter(is_unused).collect()
    }

    /// A table without any row is refused.
    pub fn for_each(self, visit: impl FnMut(&Row) -> Result<()>) -> Result<()> {
        let path = self.path.clone();
        if self.for_each_if_any(visit)? { Ok(()) } else { Err(Error::file(&path, "the table has no rows")) }
    }

    /// Visits every row but blank ones, repeats of the header and a last row of totals. Says whether there was any.
    pub fn for_each_if_any(self, mut visit: impl FnMut(&Row) -> Result<()>) -> Result<bool> {
        let ignored = self.roles().filter(|(_, role)| role.is_none()).map(|(name, _)| name).join(", ");
        if !ignored.is_empty() && !self.header.is_fixed() {
            self.note(format!("ignored the columns {ignored}"));
        }

        let Self { opener, path, header, first, later_parts, roles } = self;
        let used = roles.iter().map(Option::is_some).collect_vec();
        let names = first.names.clone();
        let remarks = Remarks::default();
        let mut has_rows = false;
        let mut visit = |row: &Row| {
            has_rows = true;
            visit(row)
        };

        visit_rows(first, &used, opener, &remarks, &mut visit)?;
        for part in later_parts {
            let mut sheet = opener.part(&part, &header)?;
            if !sheet.align_to(&names) {
                return Err(sheet.fault("its columns are not those of the folder's first part"));
            }
            visit_rows(sheet, &used, opener, &remarks, &mut visit)?;
        }
        remarks.into_notes().for_each(|note| opener.note(&path, note));
        Ok(has_rows)
    }
}

fn visit_rows(
    mut sheet: Sheet,
    used: &[bool],
    opener: &Opener,
    remarks: &Remarks,
    mut visit: impl FnMut(&Row) -> Result<()>,
) -> Result<()> {
    sheet.records.select(used);
    let mut buffer = ByteRecord::new();
    // It is held back until it is known whether it is the last.
    let mut totals = None::<(u64, StringRecord)>;
    while let Some(line) = sheet.read(&mut buffer)? {
        let cells = as_text(buffer, used).ok_or_else(|| fault_at(&sheet.path, line, NOT_UTF8))?;
        let row = |line, cells| Row { sheet: &sheet, conventions: opener.conventions(), remarks, line, cells };
        if !row(line, &cells).belongs_to_header() {
            if let Some((line, cells)) = &totals {
                visit(&row(*line, cells))?;
            }
            let is_totals = sheet.delimiter.is_some() && row(line, &cells).looks_like_totals();
            if !is_totals {
                visit(&row(line, &cells))?;
            }
            totals = is_totals.then(|| (line, cells.clone()));
        }
        buffer = cells.into_byte_record();
    }
    if let Some((line, _)) = totals {
        opener.note(&sheet.path, format!("left out line {line}, which is a row of totals"));
    }
    Ok(())
}

/// `None` if a cell that is used is not UTF-8.
fn as_text(cells: ByteRecord, used: &[bool]) -> Option<StringRecord> {
    match StringRecord::from_byte_record(cells) {
        Ok(text) => Some(text),
        Err(error) => {
            let cells = error.into_byte_record();
            let is_sound = cells.iter().zip(used).all(|(cell, &is_used)| !is_used || str::from_utf8(cell).is_ok());
            is_sound.then(|| StringRecord::from_byte_record_lossy(cells))
        }
    }
}
