//! Tells which form a table has, and opens it.

use std::cell::RefCell;
use std::fmt::Display;
use std::io::{Cursor, Read};
use std::path::Path;

use encoding_rs::Encoding;
use itertools::Itertools;
use recuse_core::error::{Error, Result};
use recuse_core::progress::Progress;

use super::column::is_unnamed_index;
use super::conventions::{Conventions, TextEncoding, decoded};
use super::delimited::{Delimited, Split};
use super::header::{Head, Header};
use super::parts::{self, PartFile};
use super::records::{CellType, Sheet};
use super::{Table, json_lines, parquet, unread};
use crate::compressed;

/// The form and the header are looked for in this much of a file.
const HEAD_BYTES: u64 = 256 * 1024;

/// Opens tables, and gathers what their readers have to tell.
pub struct Opener<'a> {
    conventions: &'a Conventions,
    pub(crate) progress: &'a Progress,
    notes: RefCell<Vec<String>>,
}

impl<'a> Opener<'a> {
    pub fn new(conventions: &'a Conventions, progress: &'a Progress) -> Self {
        Self { conventions, progress, notes: RefCell::default() }
    }

    pub fn into_notes(self) -> Vec<String> {
        self.notes.into_inner().into_iter().unique().collect()
    }

    pub fn note(&self, path: &Path, note: impl Display) {
        self.notes.borrow_mut().push(format!("{}: {note}", path.display()));
    }

    /// As `compressed::unzipped`, with notes that name the archive and not the place where it was unpacked.
    pub(crate) fn unzipped<T>(&self, path: &Path, read: impl FnOnce(&Path) -> Result<T>) -> Result<T> {
        compressed::unzipped(path, |unpacked| {
            let outcome = read(unpacked);
            for note in self.notes.borrow_mut().iter_mut() {
                *note = note.replace(&*unpacked.to_string_lossy(), &path.to_string_lossy());
            }
            outcome
        })
    }

    pub(crate) fn conventions(&self) -> &Conventions {
        self.conventions
    }

    /// A file, or a folder of parts.
    pub(crate) fn open(&'a self, path: &Path, header: Header<'a>) -> Result<Table<'a>> {
        let mut later_parts = parts::of(path)?;
        let first = self.part(&later_parts.remove(0), &header)?;
        if !later_parts.is_empty() {
            self.note(path, format!("read its {} files as the parts of one table", later_parts.len() + 1));
        }
        Ok(Table { opener: self, path: path.into(), roles: vec![None; first.names.len()], header, first, later_parts })
    }

    /// A table without a header or quotation marks, whose form a data set fixes.
    pub(crate) fn open_fixed(
        &'a self,
        path: &Path,
        separator: &'static str,
        names: &[&str],
        encoding: &'static Encoding,
    ) -> Result<Table<'a>> {
        let encoding = self.conventions.encoding.unwrap_or(TextEncoding(encoding));
        let text = decoded(compressed::open(path, self.progress)?, Some(encoding));
        let names = names.iter().map(|&name| name.to_owned()).collect_vec();
        let roles = vec![None; names.len()];
        let first = Sheet::new(path, names, Split::new(path, text, separator));
        Ok(Table { opener: self, path: path.into(), header: Header::Fixed, first, later_parts: Vec::new(), roles })
    }

    pub(super) fn part(&self, part: &PartFile, header: &Header) -> Result<Sheet> {
        let mut sheet = self.sheet(part, header)?;
        sheet.names.iter_mut().filter(|name| is_unnamed_index(name)).for_each(String::clear);
        header.missing_from(&sheet.names).into_iter().for_each(|column| sheet.add_nested(column));
        for (name, value) in &part.partition {
            if !sheet.names.contains(name) {
                sheet.names.push(name.clone());
                sheet.types.push(CellType::Text);
                sheet.partition.push(value.clone());
            }
        }

        let lacking = header.missing_from(&sheet.names);
        if !lacking.is_empty() {
            return Err(sheet.fault(header.lacks(&lacking, &sheet.names)));
        }
        Ok(sheet)
    }

    fn sheet(&self, part: &PartFile, header: &Header) -> Result<Sheet> {
        let path = &part.path;
        let (start, bytes) = peek(path, compressed::open(path, self.progress)?)?;
        if start.starts_with(b"PAR1\x15") || compressed::ending(path) == "parquet" {
            return parquet::open(part, bytes);
        }
        if let Some(cause) = unread::form(path, &start) {
            return Err(Error::file(path, cause));
        }

        let (start, mut text) = peek(path, decoded(bytes, self.conventions.encoding))?;
        if start.trim_ascii().is_empty() {
            return Err(Error::file(path, "the file is empty"));
        }
        if json_lines::is_start(&start) {
            let again = || Ok(decoded(compressed::open(path, self.progress)?, self.conventions.encoding));
            return json_lines::open(path, text, again);
        }

        let head = Head::new(&start, (start.len() as u64) < HEAD_BYTES);
        let found = header.find(&head);
        if !header.missing_from(&found.names).is_empty() && start.contains(&0) {
            return Err(Error::file(path, "it is no text, or is UTF-16 and needs `--encoding utf-16le`"));
        }
        match (header, found.is_in_file) {
            (Header::Given { .. } | Header::Places { .. }, true) => {
                self.note(path, "its first line is a header, and no row")
            }
            (Header::Places { .. } | Header::OfVectors, false) => {
                self.note(path, "it has no header, so its first line is a row")
            }
            _ => {}
        }

        text.read_exact(&mut vec![0; found.offset]).map_err(|cause| Error::file(path, cause))?;
        let lines_read = head.lines_before(found.offset);
        let dialects = head.dialects(&found);
        let delimiter = Some(found.dialect.delimiter);
        let records = Delimited::new(path, text, dialects, lines_read);
        Ok(Sheet { header_line: lines_read.max(1), delimiter, ..Sheet::new(path, found.names, records) })
    }
}

/// The start of `input`, and all of it.
fn peek(path: &Path, mut input: Box<dyn Read>) -> Result<(Vec<u8>, Box<dyn Read>)> {
    let mut start = Vec::new();
    input.by_ref().take(HEAD_BYTES).read_to_end(&mut start).map_err(|cause| Error::file(path, cause))?;
    Ok((start.clone(), Box::new(Cursor::new(start).chain(input))))
}
