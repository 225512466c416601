//! The ways in which delimited text quotes its cells.
//!
//! The csv crate makes something of any text: it drops the marks of `"red" kite`, and lets an open quotation take in
//! the rest of the file. So each record's text is also checked here.

use std::io::Read;

use csv::{ByteRecord, Terminator};

#[derive(Clone, Copy, PartialEq)]
pub enum Quoting {
    /// RFC 4180: within a quoted cell, this mark is doubled.
    Doubled(u8),
    /// Spark and MySQL write `\"` instead.
    Backslash,
    /// Most writers of TSV quote nothing.
    Literal,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Dialect {
    pub delimiter: u8,
    pub line_end: u8,
    pub quoting: Quoting,
}

impl Dialect {
    pub fn reader<R: Read>(self, input: R) -> csv::Reader<R> {
        let mut builder = csv::ReaderBuilder::new();
        builder.has_headers(false).flexible(true).delimiter(self.delimiter).terminator(Terminator::Any(self.line_end));
        match self.quoting {
            Quoting::Doubled(mark) => builder.quote(mark),
            Quoting::Backslash => builder.escape(Some(b'\\')).double_quote(false),
            Quoting::Literal => builder.quoting(false),
        };
        builder.from_reader(input)
    }

    /// Each record of `text`, with where it starts and ends.
    pub fn records(self, text: &[u8]) -> impl Iterator<Item = (ByteRecord, std::ops::Range<usize>)> {
        let mut reader = self.reader(text);
        std::iter::from_fn(move || {
            let start = reader.position().byte() as usize;
            let mut cells = ByteRecord::new();
            let found = reader.read_byte_record(&mut cells).unwrap_or(false);
            found.then(|| (cells, start..reader.position().byte() as usize))
        })
    }

    /// What is wrong with the quotation marks in one record's text.
    pub fn flaw(self, record: &[u8]) -> Option<&'static str> {
        let mark = match self.quoting {
            Quoting::Doubled(mark) => mark,
            Quoting::Backslash => b'"',
            Quoting::Literal => return None,
        };
        let mut rest = &record[record.iter().take_while(|&&byte| byte == self.line_end).count()..];
        loop {
            let quoted = rest.strip_prefix(&[mark]);
            if let Some(cell) = quoted {
                let Some(length) = self.quoted_length(cell, mark) else {
                    return Some("a quotation mark opens here and never closes");
                };
                let takes_in = |byte| cell[..length].contains(&byte);
                if self.delimiter == b'\t' && takes_in(b'\t') && takes_in(self.line_end) {
                    return Some(
                        "a quotation mark opens here and takes in further rows; quote that cell, or drop the mark",
                    );
                }
                rest = &cell[length + 1..];
            }
            let end = rest.iter().position(|&byte| byte == self.delimiter);
            if quoted.is_some() && !rest[..end.unwrap_or(rest.len())].trim_ascii().is_empty() {
                return Some(
                    "a quoted cell goes on after its closing mark; quote all of it, and double the marks within",
                );
            }
            rest = &rest[end? + 1..];
        }
    }

    /// Up to the closing mark.
    fn quoted_length(self, cell: &[u8], mark: u8) -> Option<usize> {
        let mut length = 0;
        loop {
            length += match (self.quoting, cell.get(length..)?) {
                (_, []) => return None,
                (Quoting::Backslash, [b'\\', ..]) => 2,
                (Quoting::Doubled(_), &[first, second, ..]) if first == mark && second == mark => 2,
                (_, &[first, ..]) if first == mark => return Some(length),
                _ => 1,
            };
        }
    }
}
