//! How a table was read, for a dry run.

use std::path::PathBuf;

use crate::table::Table;

pub const ROWS: usize = 3;

pub struct Preview {
    pub path: PathBuf,
    /// Each column's name, and what it is read as, if anything.
    pub columns: Vec<(String, Option<&'static str>)>,
    /// What the cells of `rows` are. They are never labels.
    pub fields: &'static [&'static str],
    pub rows: Vec<Vec<String>>,
}

impl Preview {
    pub(crate) fn of(table: &Table, fields: &'static [&'static str]) -> Self {
        let columns = table.roles().map(|(name, role)| (name.to_owned(), role)).collect();
        Self { path: table.path().into(), columns, fields, rows: Vec::new() }
    }

    pub(crate) fn add(&mut self, row: impl FnOnce() -> Vec<String>) {
        if self.rows.len() < ROWS {
            self.rows.push(row());
        }
    }
}
