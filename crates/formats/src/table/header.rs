//! Finds the header and the delimiter of a text table, and says what a header lacks.

use std::cmp::Reverse;

use csv::ByteRecord;
use itertools::Itertools;

use super::column::{Column, is_unnamed_index, simplified};
use super::quoting::{Dialect, Quoting};
use super::records::NOT_UTF8;
use super::row::bare;
use crate::cells::numbers::is_digits;
use crate::cells::vectors;

/// The header may stand below title lines.
const HEAD_LINES: usize = 20;
/// The least likely to be part of a cell first.
const DELIMITERS: [u8; 5] = [b'\t', b';', b',', b'|', b' '];
const MAX_NAMES_SHOWN: usize = 30;
/// Columns go by these, but so may a value.
const SHORT_NAMES: [&str; 4] = ["id", "user", "item", "customer"];

pub enum Header<'a> {
    /// A line with the `required` columns. `flag` stands in for it.
    With { required: Vec<Column<'a>>, flag: Option<&'static str>, holds_labels: bool },
    /// There is none, and the user gives the names.
    Given { names: &'a [String] },
    /// There is none, and the columns go by their places, from 1.
    Places { required: Vec<Column<'a>> },
    /// Any names, or none, above ids and vectors.
    OfVectors,
    /// A data set's own layout.
    Fixed,
}

/// The start of a text.
pub struct Head<'a> {
    text: &'a [u8],
    is_whole: bool,
    line_end: u8,
}

pub struct Found {
    pub names: Vec<String>,
    pub dialect: Dialect,
    /// Where the rows start.
    pub offset: usize,
    pub is_in_file: bool,
}

impl<'a> Header<'a> {
    pub fn with(required: &[Column<'a>]) -> Self {
        Self::With { required: required.into(), flag: None, holds_labels: false }
    }

    /// With the `required` columns, which go by their places if the user has numbered them all. `flag` stands in for it.
    pub fn named_or_numbered(required: Vec<Column<'a>>, flag: &'static str) -> Self {
        match required.iter().all(|column| column.name().parse::<u16>().is_ok()) {
            true => Self::Places { required },
            false => Self::With { required, flag: Some(flag), holds_labels: false },
        }
    }

    /// These names instead, if there are any.
    pub fn unless_given(self, names: &'a [String]) -> Self {
        if names.is_empty() { self } else { Self::Given { names } }
    }

    /// An error never shows a line of such a table that may be a row.
    pub fn of_labels(required: &[Column<'a>]) -> Self {
        Self::With { required: required.into(), flag: None, holds_labels: true }
    }

    pub(super) fn is_fixed(&self) -> bool {
        matches!(self, Self::Fixed)
    }

    pub(super) fn missing_from(&self, names: &[String]) -> Vec<Column<'a>> {
        let (Self::With { required, .. } | Self::Places { required }) = self else { return Vec::new() };
        required.iter().copied().filter(|column| !column.is_among(names)).collect()
    }

    /// What is missing, what is there, and what helps.
    pub(super) fn lacks(&self, missing: &[Column], names: &[String]) -> String {
        let wanted = missing.iter().map(|column| format!("`{}`", column.name())).join(" and no column ");
        let named = names.iter().filter(|name| !name.is_empty());
        let found = match self {
            Self::With { holds_labels: true, .. } if !looks_like_header(names) => {
                format!("the line has {} cells, which are not shown as they may be labels", names.len())
            }
            _ => {
                format!("the columns are {}", named.take(MAX_NAMES_SHOWN).map(|name| format!("{name:.60}")).join(", "))
            }
        };
        if names.iter().any(|name| name.contains(char::REPLACEMENT_CHARACTER)) {
            return NOT_UTF8.into();
        }
        let flags = missing.iter().filter_map(|column| column.flag).join(" and ");
        let renaming = (!flags.is_empty()).then(|| format!("name the right one with {flags}"));
        let naming = match self {
            Self::With { flag: Some(flag), .. } => Some(format!("if the table has no header, give one with {flag}")),
            _ => None,
        };
        [format!("there is no column {wanted}"), found].into_iter().chain(renaming).chain(naming).join("; ")
    }

    /// The nearest thing to it, if it is not there.
    pub(super) fn find(&self, head: &Head) -> Found {
        match self {
            Self::With { .. } | Self::Fixed => head.best_line(|names| self.missing_from(names).len()),
            Self::Given { names } => {
                let first = head.first_record(head.dialect_of_rows(Some(names.len())), 0);
                let found = if looks_like_header(&first.names) { first } else { first.into_row(0) };
                Found { names: names.to_vec(), ..found }
            }
            Self::Places { .. } => {
                let first = head.first_record(head.dialect_of_rows(None), 0);
                // pandas numbers the columns of a frame that has no names.
                if is_numbered_from(0, &first.names) && self.missing_from(&first.names).is_empty() {
                    return first;
                }
                let names = (1..=first.names.len()).map(|place| place.to_string()).collect();
                Found { names, ..if looks_like_header(&first.names) { first } else { first.into_row(0) } }
            }
            Self::OfVectors => head.above_vectors(),
        }
    }
}

impl Found {
    /// The line that it took for the header starts at `start`, and is a row.
    fn into_row(self, start: usize) -> Self {
        Self { offset: start, is_in_file: false, ..self }
    }
}

impl<'a> Head<'a> {
    pub fn new(text: &'a [u8], is_whole: bool) -> Self {
        Self { text, is_whole, line_end: if text.contains(&b'\n') { b'\n' } else { b'\r' } }
    }

    pub fn lines_before(&self, offset: usize) -> u64 {
        self.text[..offset].iter().filter(|&&byte| byte == self.line_end).count() as u64
    }

    /// The dialects that the rows below `header` may have, the one that fits them first.
    pub fn dialects(&self, header: &Found) -> Vec<Dialect> {
        let usual = header.dialect;
        let (above, rows) = self.text.split_at(header.offset);
        let may_be_literal = matches!(usual.delimiter, b'\t' | b' ') && !above.contains(&b'"');
        let others = [Quoting::Backslash].into_iter().chain(may_be_literal.then_some(Quoting::Literal));
        let mut dialects = [usual].into_iter().chain(others.map(|quoting| Dialect { quoting, ..usual })).collect_vec();

        let fits = |dialect: &Dialect| {
            let mut whole = dialect.records(rows).filter(|(_, span)| self.is_whole || span.end < rows.len());
            whole.all(|(_, span)| dialect.flaw(&rows[span]).is_none())
        };
        let fitting = dialects.iter().position(fits).unwrap_or(0);
        dialects.swap(0, fitting);
        dialects
    }

    fn dialect(&self, delimiter: u8) -> Dialect {
        Dialect { delimiter, line_end: self.line_end, quoting: Quoting::Doubled(b'"') }
    }

    /// The first line that lacks nothing. Otherwise the first of the widest among those that lack the least.
    fn best_line(&self, lacking: impl Fn(&[String]) -> usize) -> Found {
        let mut candidates = Vec::<Found>::new();
        let mut offset = 0;
        for line in self.text.split_inclusive(|&byte| byte == self.line_end).take(HEAD_LINES) {
            offset += line.len();
            let mark = if line.starts_with(b"'") && line.trim_ascii_end().ends_with(b"'") { b'\'' } else { b'"' };
            for delimiter in DELIMITERS {
                let dialect = Dialect { quoting: Quoting::Doubled(mark), ..self.dialect(delimiter) };
                let names = dialect.records(line).next().map(|(cells, _)| names_in(&cells)).unwrap_or_default();
                let is_as_wide = |above: &Found| above.dialect == dialect && width(&above.names) == width(&names);
                let may_be_row = candidates.iter().any(is_as_wide) || names.iter().any(|name| is_digits(name));
                let is_telling = |name: &&String| !SHORT_NAMES.contains(&simplified(name).as_str());
                // The country `ID` or the role `user` does not make a row the header.
                let is_mistaken =
                    may_be_row && lacking(&names) < lacking(&names.iter().filter(is_telling).cloned().collect_vec());
                let names = if is_mistaken { vec![String::new(); names.len()] } else { names };
                candidates.push(Found { names, dialect, offset, is_in_file: true });
            }
        }

        let of_rows = self.dialect_of_rows(None).delimiter;
        // A title's words are no columns.
        candidates.retain(|found| found.dialect.delimiter != b' ' || of_rows == b' ');
        let rank = |found: &Found| match lacking(&found.names) {
            0 => (0, found.dialect.delimiter == b' ', Reverse(0), found.offset, Reverse(found.names.len())),
            count => {
                (count, found.dialect.delimiter != of_rows, Reverse(width(&found.names)), found.offset, Reverse(0))
            }
        };
        candidates.into_iter().min_by_key(rank).expect("the text has a line")
    }

    /// The last two whole records among the first lines, which are rows and no titles.
    fn sample(&self, dialect: Dialect) -> Vec<Vec<String>> {
        let whole = dialect.records(self.text).filter(|(_, span)| self.is_whole || span.end < self.text.len());
        let filled = whole.map(|(cells, _)| names_in(&cells)).filter(|cells| width(cells) > 0);
        filled.take(HEAD_LINES + 2).tail(2).collect()
    }

    /// The first that parts the rows, if possible into so many cells.
    fn dialect_of_rows(&self, cells: Option<usize>) -> Dialect {
        let first_with = |fits: &dyn Fn(usize) -> bool| {
            let mut dialects = DELIMITERS.into_iter().map(|delimiter| self.dialect(delimiter));
            dialects.find(|&dialect| self.sample(dialect).iter().all(|row| fits(row.len())))
        };
        first_with(&|count| Some(count) == cells)
            .or_else(|| first_with(&|count| count > 1))
            .unwrap_or(self.dialect(b','))
    }

    /// As a header, the first record that is so wide.
    fn first_record(&self, dialect: Dialect, min_width: usize) -> Found {
        self.record_and_start(dialect, min_width).0
    }

    fn record_and_start(&self, dialect: Dialect, min_width: usize) -> (Found, usize) {
        let mut records = dialect.records(self.text).map(|(cells, span)| (names_in(&cells), span));
        let (names, span) = records.find(|(names, _)| width(names) >= min_width.max(1)).unwrap_or_default();
        (Found { names, dialect, offset: span.end, is_in_file: true }, span.start)
    }

    /// Titles and word2vec's line of counts are narrower than the rows.
    fn above_vectors(&self) -> Found {
        let dialect = self.dialect_of_rows(None);
        let row_width = self.sample(dialect).iter().map(|row| width(row)).max().unwrap_or(0);
        let (first, start) = self.record_and_start(dialect, row_width);

        let cells = &first.names[..width(&first.names)];
        let after_id = cells.get(1..).filter(|rest| !rest.is_empty()).unwrap_or(cells);
        let has_numbers = after_id.iter().all(|cell| vectors::value(cell).is_some() || vectors::list(cell).is_some());
        let numbers_columns = |names| is_numbered_from(0, names) || is_numbered_from(1, names);
        let is_name = |cell: &String| is_unnamed_index(cell) || !cell.contains(|letter: char| letter.is_ascii_digit());
        let starts_with_name = cells.first().is_some_and(is_name);
        if !has_numbers || (starts_with_name && numbers_columns(after_id)) || is_numbered_from(0, cells) {
            return first;
        }
        let names = (0..cells.len()).map(|place| place.to_string()).collect();
        Found { names, ..first.into_row(start) }
    }
}

fn names_in(cells: &ByteRecord) -> Vec<String> {
    cells.iter().map(|cell| bare(&String::from_utf8_lossy(cell)).to_owned()).collect()
}

/// Up to the last cell that is filled.
fn width(cells: &[String]) -> usize {
    cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
}

fn is_numbered_from(first: usize, names: &[String]) -> bool {
    let numbers = names.iter().filter(|name| !name.is_empty()).map(|name| name.parse().ok()).sorted();
    numbers.zip(first..).all(|(number, expected)| number == Some(expected))
}

/// Whether one of the cells is a column's name, and hardly anyone's id or label.
fn looks_like_header(cells: &[String]) -> bool {
    const NAMES: [&str; 6] = ["userid", "itemid", "gender", "sex", "age", "country"];
    const ID_ENDINGS: [&str; 7] = ["_id", "_ID", " id", " ID", "-ID", "Id", "rID"];
    let is_name =
        |cell: &String| ID_ENDINGS.iter().any(|end| cell.ends_with(end)) || NAMES.contains(&simplified(cell).as_str());
    let starts_with_name = cells.first().is_some_and(|cell| SHORT_NAMES.contains(&simplified(cell).as_str()));
    let mut words = cells.iter().filter(|cell| !cell.contains(|letter: char| letter.is_ascii_digit()));
    !cells.iter().any(|cell| is_digits(cell)) && (starts_with_name || words.any(is_name))
}
