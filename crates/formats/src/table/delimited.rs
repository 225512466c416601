//! The records of text whose cells a character or two separate.

use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use csv::ByteRecord;
use recuse_core::error::{Error, Result};

use super::quoting::Dialect;
use super::records::{Records, fault_at};

/// Old programs end a file with this character.
const END_MARK: &[u8] = b"\x1a";

pub struct Delimited {
    path: PathBuf,
    reader: csv::Reader<Recorded>,
    /// The file's, and then those to try on a line that does not fit it.
    dialects: Vec<Dialect>,
    lines_read: u64,
}

/// Keeps what passes through it, so that a record's own text can be had.
struct Recorded {
    input: Box<dyn Read>,
    kept: Vec<u8>,
    taken: usize,
}

impl Read for Recorded {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.input.read(buffer)?;
        self.kept.drain(..std::mem::take(&mut self.taken));
        self.kept.extend_from_slice(&buffer[..count]);
        Ok(count)
    }
}

impl Recorded {
    fn next_bytes(&mut self, count: usize) -> &[u8] {
        self.taken += count;
        &self.kept[self.taken - count..self.taken]
    }
}

impl Delimited {
    pub fn new(path: &Path, input: Box<dyn Read>, dialects: Vec<Dialect>, lines_read: u64) -> Self {
        let reader = dialects[0].reader(Recorded { input, kept: Vec::new(), taken: 0 });
        Self { path: path.into(), reader, dialects, lines_read }
    }
}

impl Records for Delimited {
    fn read(&mut self, cells: &mut ByteRecord) -> Result<Option<u64>> {
        let start = self.reader.position().byte();
        if !self.reader.read_byte_record(cells).map_err(|cause| Error::file(&self.path, cause))? {
            return Ok(None);
        }
        let length = self.reader.position().byte() - start;
        let text = self.reader.get_mut().next_bytes(length as usize);

        let is_line_end = |byte: &&u8| **byte == self.dialects[0].line_end;
        let line = self.lines_read + text.iter().take_while(is_line_end).count() as u64 + 1;
        self.lines_read += text.iter().filter(is_line_end).count() as u64;

        if let Some(flaw) = self.dialects[0].flaw(text) {
            let is_one_line = self.lines_read <= line;
            let other = self.dialects.iter().find(|dialect| is_one_line && dialect.flaw(text).is_none());
            let record = other.and_then(|dialect| dialect.records(text).next());
            *cells = record.ok_or_else(|| fault_at(&self.path, line, flaw))?.0;
        }
        if cells.as_slice().trim_ascii() == END_MARK {
            cells.clear();
        }
        Ok(Some(line))
    }
}

/// For the data sets that quote nothing. ML-1M's separator is two characters long.
pub struct Split {
    path: PathBuf,
    lines: io::Split<BufReader<Box<dyn Read>>>,
    separator: &'static str,
    line: u64,
}

impl Split {
    pub fn new(path: &Path, input: Box<dyn Read>, separator: &'static str) -> Self {
        Self { path: path.into(), lines: BufReader::new(input).split(b'\n'), separator, line: 0 }
    }
}

impl Records for Split {
    fn read(&mut self, cells: &mut ByteRecord) -> Result<Option<u64>> {
        self.line += 1;
        let bytes = self.lines.next().transpose().map_err(|cause| fault_at(&self.path, self.line, cause))?;
        let Some(bytes) = bytes else { return Ok(None) };
        cells.clear();
        match str::from_utf8(&bytes) {
            Ok(text) => cells.extend(text.split(self.separator)),
            Err(_) => return Err(fault_at(&self.path, self.line, super::records::NOT_UTF8)),
        }
        Ok(Some(self.line))
    }
}
