//! The one place where a file becomes rows and columns.

use std::fmt::Display;
use std::io::{BufRead, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};

use csv::{ByteRecord, StringRecord, Terminator};
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use itertools::Itertools;
use recuse_core::error::{Code, Error, Result};
use recuse_core::progress::Progress;

use super::compressed;
use super::parquet::Parquet;

/// The header is looked for in this much of the file, below any title lines.
const HEAD_BYTES: u64 = 256 * 1024;
const HEAD_LINES: usize = 20;
const DELIMITERS: [u8; 4] = [b',', b'\t', b';', b'|'];
/// ASCII's end-of-file character.
const END_MARK: u8 = 0x1A;
const NOT_UTF8: &str = "the text is not UTF-8; save the file as UTF-8";

/// The names that a column may go by, the usual one first.
pub type Column<'a> = &'a [&'a str];

enum Layout {
    Quoted {
        rest: Box<dyn Read>,
        delimiter: u8,
        line_end: u8,
    },
    /// MovieLens files quote nothing, and ML-1M's separator is two characters long.
    Bare(Box<dyn Read>, &'static str),
    Parquet(Box<Parquet>),
}

pub struct Table {
    path: PathBuf,
    names: Vec<String>,
    layout: Layout,
    /// Lines up to and including the header.
    lines_read: u64,
}

pub struct Row<'a> {
    pub path: &'a Path,
    pub line: u64,
    cells: &'a StringRecord,
}

impl Table {
    /// Opens a table whose header has the `required` columns.
    pub fn with_header(path: &Path, required: &[Column], progress: &Progress) -> Result<Self> {
        let wanted = required.iter().map(|column| format!("`{}`", column[0])).join(" and ");
        let fits = |names: &[String]| usize::from(required.iter().all(|column| position(names, column).is_some()));
        Self::open(path, &wanted, fits, progress)
    }

    /// Opens a table whose columns may have any names. The header is the first of its widest lines.
    pub fn with_any_header(path: &Path, progress: &Progress) -> Result<Self> {
        let width = |names: &[String]| names.iter().rposition(|name| !name.is_empty()).unwrap_or(0);
        Self::open(path, "an id and one name for each further column", width, progress)
    }

    /// The header is the first line, and delimiter, with the highest `fit`. A fit of 0 is none.
    fn open(path: &Path, wanted: &str, fit: impl Fn(&[String]) -> usize, progress: &Progress) -> Result<Self> {
        let mut rest = text(path, None, progress)?;
        let mut head = Vec::new();
        rest.by_ref().take(HEAD_BYTES).read_to_end(&mut head).map_err(|cause| Error::file(path, cause))?;
        if head.starts_with(b"PAR1\x15") || compressed::ending(path) == "parquet" {
            let (rows, names) = Parquet::open(path, Cursor::new(head).chain(rest))?;
            if fit(&names) == 0 {
                return Err(Error::file(
                    path,
                    format!("expected the columns {wanted}, and found {}", names.join(", ")),
                ));
            }
            return Self { path: path.into(), names, layout: Layout::Parquet(rows.into()), lines_read: 0 }
                .checked_header();
        }
        let line_end = if head.contains(&b'\n') { b'\n' } else { b'\r' };
        let mut offset = 0;
        let mut best_fit = 0;
        let mut best = None::<(Vec<String>, u64, usize, u8)>;
        for (line, text) in (1..).zip(head.split_inclusive(|&byte| byte == line_end).take(HEAD_LINES)) {
            offset += text.len();
            // In a row with decimal commas, the commas are not the delimiter, however many they are.
            let decimal_commas = matches!(best, Some((.., b';' | b'\t')));
            for delimiter in DELIMITERS.into_iter().filter(|&one| one != b',' || !decimal_commas) {
                let mut cells = ByteRecord::new();
                reader(text, delimiter, line_end)
                    .read_byte_record(&mut cells)
                    .map_err(|cause| Error::file(path, cause))?;
                let names: Vec<String> =
                    cells.iter().map(|cell| String::from_utf8_lossy(cell).trim().to_owned()).collect();
                if fit(&names) > best_fit {
                    best_fit = fit(&names);
                    best = Some((names, line, offset, delimiter));
                }
            }
        }
        let Some((names, lines_read, offset, delimiter)) = best else {
            let expected =
                format!("expected a header with {wanted}, its columns separated by commas, semicolons, tabs or bars");
            return Err(if head.trim_ascii().is_empty() {
                Error::file(path, "the file is empty")
            } else {
                fault_at(path, 1, expected)
            });
        };
        let rest = Box::new(Cursor::new(head.split_off(offset)).chain(rest));
        Self { path: path.into(), names, layout: Layout::Quoted { rest, delimiter, line_end }, lines_read }
            .checked_header()
    }

    /// Opens a table without a header, whose form a data set fixes.
    pub fn fixed(
        path: &Path,
        separator: &'static str,
        names: &[&str],
        encoding: &'static Encoding,
        progress: &Progress,
    ) -> Result<Self> {
        let names = names.iter().map(|&name| name.to_owned()).collect();
        let layout = Layout::Bare(text(path, Some(encoding), progress)?, separator);
        Ok(Self { path: path.into(), names, layout, lines_read: 0 })
    }

    fn checked_header(self) -> Result<Self> {
        let named = self.names.iter().map(|name| simplified(name)).filter(|name| !name.is_empty());
        if let Some(twice) = named.duplicates().next() {
            return Err(self.fault(format!("the header has two columns named `{twice}`")));
        }
        if self.names.iter().any(|name| name.contains(char::REPLACEMENT_CHARACTER)) {
            return Err(self.fault(NOT_UTF8));
        }
        Ok(self)
    }

    /// A fault of the header.
    pub fn fault(&self, cause: impl Display) -> Error {
        fault_at(&self.path, self.lines_read.max(1), cause)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn column(&self, column: Column) -> Option<usize> {
        position(&self.names, column)
    }

    pub fn required(&self, column: Column) -> Result<usize> {
        self.column(column).ok_or_else(|| self.fault(format!("there is no column `{}`", column[0])))
    }

    /// The named columns that are not `used`. An unnamed one is a data frame's index, or padding.
    pub fn other_columns(&self, used: &[Option<usize>]) -> Vec<(usize, &str)> {
        let names = self.names.iter().map(|name| untyped(name)).enumerate();
        names.filter(|(column, name)| !name.is_empty() && !used.contains(&Some(*column))).collect()
    }

    /// A table without any row is refused.
    pub fn for_each(self, visit: impl FnMut(&Row) -> Result<()>) -> Result<()> {
        let path = self.path.clone();
        if self.for_each_if_any(visit)? { Ok(()) } else { Err(Error::file(&path, "the table has no rows")) }
    }

    /// Visits every row but blank ones and repeats of the header, and says whether there was any.
    pub fn for_each_if_any(self, mut visit: impl FnMut(&Row) -> Result<()>) -> Result<bool> {
        let Self { path, names, layout, lines_read } = self;
        // A row that ends early may have lost any of its cells, so the rest cannot be trusted.
        let needed = names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        let mut empty = true;
        let mut offer = |line: u64, cells: ByteRecord| {
            let cells = StringRecord::from_byte_record(cells).map_err(|_| fault_at(&path, line, NOT_UTF8))?;
            let filled = cells.iter().rev().skip_while(|cell| cell.trim().is_empty()).count();
            let short = cells.len() < needed;
            if filled > names.len() || (short && filled > 0) {
                return Err(fault_at(&path, line, format!("expected {} cells, found {}", names.len(), cells.len())));
            }
            if filled > 0 && !cells.iter().map(str::trim).eq(&names) {
                empty = false;
                visit(&Row { path: &path, line, cells: &cells })?;
            }
            Ok(cells.into_byte_record())
        };
        let mut cells = ByteRecord::new();
        match layout {
            Layout::Parquet(mut rows) => {
                let mut line = 1;
                while rows.read(&path, &mut cells)? {
                    cells = offer(line, cells)?;
                    line += 1;
                }
            }
            Layout::Bare(rest, separator) => {
                for (line, text) in (1..).zip(BufReader::new(rest).lines()) {
                    cells.clear();
                    cells.extend(text.map_err(|cause| fault_at(&path, line, cause))?.split(separator));
                    cells = offer(line, cells)?;
                }
            }
            Layout::Quoted { rest, delimiter, line_end } => {
                // With every row ended, the reader's position tells the row's line, blank lines included.
                // The csv crate lets an open quotation run to the end of the file; the end mark shows that.
                let ending = [line_end, END_MARK, line_end];
                let mut reader = reader(rest.chain(Cursor::new(ending)), delimiter, line_end);
                while reader.read_byte_record(&mut cells).map_err(|cause| Error::file(&path, cause))? {
                    let text = cells.as_slice();
                    let end = reader.position();
                    let breaks = text.iter().filter(|&&byte| byte == line_end).count() as u64;
                    let line = lines_read + if line_end == b'\n' { end.line() - 1 - breaks } else { end.record() };
                    if text.ends_with(&ending) {
                        return Err(fault_at(&path, line + 1, "a quotation mark opens here and never closes"));
                    } else if breaks > 0 && delimiter == b'\t' && text.contains(&b'\t') {
                        // Most writers of TSV quote nothing, so a title that starts with a quotation mark would swallow rows.
                        return Err(fault_at(
                            &path,
                            line,
                            "a quotation mark opens here and takes in further rows; quote that cell, or drop the mark",
                        ));
                    } else if text == [END_MARK] {
                        continue;
                    }
                    cells = offer(line, cells)?;
                }
            }
        }
        Ok(!empty)
    }
}

impl Row<'_> {
    /// Without surrounding spaces.
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", str::trim)
    }

    pub fn fault(&self, cause: impl Display) -> Error {
        fault_at(self.path, self.line, cause)
    }
}

pub fn fault_at(path: &Path, line: u64, cause: impl Display) -> Error {
    Code::InvalidFile.because(format!("{}, line {line}: {cause}", path.display()))
}

fn reader<R: Read>(input: R, delimiter: u8, line_end: u8) -> csv::Reader<R> {
    let mut builder = csv::ReaderBuilder::new();
    builder
        .has_headers(false)
        .flexible(true)
        .delimiter(delimiter)
        .terminator(Terminator::Any(line_end))
        .from_reader(input)
}

/// The file's text as UTF-8.
fn text(path: &Path, encoding: Option<&'static Encoding>, progress: &Progress) -> Result<Box<dyn Read>> {
    let bytes = compressed::open(path, progress)?;
    let mut decoder = DecodeReaderBytesBuilder::new();
    Ok(Box::new(decoder.encoding(encoding).bom_override(true).utf8_passthru(true).strip_bom(true).build(bytes)))
}

fn position(names: &[String], column: Column) -> Option<usize> {
    column.iter().find_map(|wanted| names.iter().position(|name| simplified(name) == simplified(wanted)))
}

/// `User ID`, `userId` and `user_id:token` are one name.
fn simplified(name: &str) -> String {
    untyped(name).chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Without the type that RecBole appends.
fn untyped(name: &str) -> &str {
    [":token", ":token_seq", ":float", ":float_seq"].iter().find_map(|kind| name.strip_suffix(kind)).unwrap_or(name)
}
