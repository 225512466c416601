//! What each form of file gives: the names of its columns, and its records.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use csv::ByteRecord;
use recuse_core::error::{Code, Error, Result};

use super::column::Column;
use crate::cells::properties::Form;

pub const NOT_UTF8: &str = "the text is not UTF-8; save it so, or name its encoding, as in `--encoding latin1`";

pub trait Records {
    /// Says which columns are used. The others may come back empty.
    fn select(&mut self, _used: &[bool]) {}

    /// Takes these for its columns, if a record of this form may lack some.
    fn widen(&mut self, _names: &[String]) -> bool {
        false
    }

    /// What the file says about a cell of the last record.
    fn form(&self, _column: usize) -> Form {
        Form::Cell
    }

    /// Puts the next record into `cells`, and returns its line.
    fn read(&mut self, cells: &mut ByteRecord) -> Result<Option<u64>>;
}

/// What a file's schema says about a column, as far as its text does not show it.
#[derive(Clone, Copy, PartialEq)]
pub enum CellType {
    Text,
    /// Its text is 32 hexadecimal digits.
    Uuid,
    Decimal,
    /// It holds every whole number of so many bits.
    Float {
        exact_bits: u32,
    },
    Unreadable,
}

/// One file.
pub struct Sheet {
    pub path: PathBuf,
    pub names: Vec<String>,
    pub types: Vec<CellType>,
    pub header_line: u64,
    /// `None` unless people may have written or saved it.
    pub delimiter: Option<u8>,
    pub records: Box<dyn Records>,
    /// The cells of the last columns, which are the same in every row and stand in the file's path.
    pub partition: Vec<String>,
    /// The column that was a data frame's index.
    pub index: Option<usize>,
}

impl Sheet {
    pub fn new(path: &Path, names: Vec<String>, records: impl Records + 'static) -> Self {
        Self {
            path: path.into(),
            types: vec![CellType::Text; names.len()],
            names,
            header_line: 1,
            delimiter: None,
            records: Box::new(records),
            partition: Vec::new(),
            index: None,
        }
    }

    /// A fault of the header.
    pub fn fault(&self, cause: impl Display) -> Error {
        fault_at(&self.path, self.header_line, cause)
    }

    /// Adds a column that has a dotted name, if its records have the outer field and can look inside it.
    pub fn add_nested(&mut self, column: Column) {
        let Some((name, outer)) = column.nested().filter(|_| self.partition.is_empty()) else { return };
        let names = [&self.names[..], &[name.into()]].concat();
        if self.names.iter().any(|own| own == outer) && !column.is_among(&self.names) && self.records.widen(&names) {
            self.names = names;
            self.types.push(CellType::Text);
        }
    }

    /// Says whether it has these columns, or can be read as if it had.
    pub fn align_to(&mut self, names: &[String]) -> bool {
        let own = &names[..names.len().saturating_sub(self.partition.len())];
        if self.names != names && self.names.iter().all(|name| names.contains(name)) && self.records.widen(own) {
            self.names = names.into();
            self.types = vec![CellType::Text; names.len()];
        }
        self.names == names
    }

    /// The next record that is not blank, with one cell for each column.
    pub fn read(&mut self, cells: &mut ByteRecord) -> Result<Option<u64>> {
        let names = &self.names[..self.names.len() - self.partition.len()];
        // A row that ends early may have lost any of its cells, so the rest cannot be trusted.
        let needed = names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        while let Some(line) = self.records.read(cells)? {
            let filled = cells.iter().rev().skip_while(|cell| cell.trim_ascii().is_empty()).count();
            if filled == 0 {
                continue;
            }
            if filled > names.len() || cells.len() < needed {
                let cause = format!("expected {} cells, found {}", names.len(), cells.len());
                return Err(fault_at(&self.path, line, cause));
            }
            cells.truncate(names.len());
            cells.extend(std::iter::repeat_n("", names.len() - cells.len()));
            cells.extend(&self.partition);
            return Ok(Some(line));
        }
        Ok(None)
    }
}

pub fn fault_at(path: &Path, line: u64, cause: impl Display) -> Error {
    Code::InvalidFile.because(format!("{}, line {line}: {cause}", path.display()))
}
