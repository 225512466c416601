//! What the tables say about users, set aside on disk, so that it can be taken up again some users at a time.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Seek;

use csv::{ByteRecord, Reader, ReaderBuilder, Writer, WriterBuilder};
use serde::{Deserialize, Serialize};
use tempfile::SpooledTempFile;

/// Up to this size nothing is written to disk.
const MAX_BYTES_IN_MEMORY: usize = 1 << 20;

#[derive(Serialize, Deserialize)]
pub struct InteractionEntry<'a> {
    pub item: u32,
    pub user: &'a str,
    /// How the file spells the user, if that is another way.
    pub written_as: Option<&'a str>,
    pub time: i64,
    pub rating: Option<f32>,
    pub liked: bool,
    pub event: u32,
}

/// It has one field less than an interaction, which tells them apart.
#[derive(Serialize, Deserialize)]
pub struct LabelEntry<'a> {
    pub attribute: usize,
    pub user: &'a str,
    pub written_as: Option<&'a str>,
    /// Empty for unknown.
    pub value: &'a str,
    pub file: usize,
    pub line: u64,
}

const INTERACTION_FIELDS: usize = 7;
/// Not the first, where the reader would take the start of an id for a byte order mark.
const USER_FIELD: usize = 1;

pub enum Entry<'a> {
    Interaction(InteractionEntry<'a>),
    Label(LabelEntry<'a>),
}

pub struct Spool {
    writer: Writer<SpooledTempFile>,
    entries: usize,
}

impl Default for Spool {
    fn default() -> Self {
        Self::over(SpooledTempFile::new(MAX_BYTES_IN_MEMORY))
    }
}

impl Spool {
    fn over(file: SpooledTempFile) -> Self {
        Self { writer: WriterBuilder::new().has_headers(false).flexible(true).from_writer(file), entries: 0 }
    }

    pub fn push(&mut self, entry: Entry) -> csv::Result<()> {
        self.entries += 1;
        match entry {
            Entry::Interaction(interaction) => self.writer.serialize(interaction),
            Entry::Label(label) => self.writer.serialize(label),
        }
    }

    /// Into parts of about this many entries. All of a user's are in one part, in their order.
    pub fn split(self, entries_per_part: usize) -> csv::Result<Vec<Self>> {
        let count = self.entries.div_ceil(entries_per_part);
        if count <= 1 {
            return Ok(vec![self]);
        }
        let mut parts: Vec<Self> = (0..count).map(|_| Self::over(SpooledTempFile::new(0))).collect();
        let mut reader = self.rewind()?;
        let mut record = ByteRecord::new();
        while reader.read_byte_record(&mut record)? {
            let mut hasher = DefaultHasher::new();
            record[USER_FIELD].hash(&mut hasher);
            parts[hasher.finish() as usize % count].writer.write_byte_record(&record)?;
        }
        Ok(parts)
    }

    pub fn try_for_each<E>(self, mut visit: impl FnMut(Entry) -> Result<(), E>) -> csv::Result<Result<(), E>> {
        let mut reader = self.rewind()?;
        let mut record = ByteRecord::new();
        while reader.read_byte_record(&mut record)? {
            let entry = match record.len() {
                INTERACTION_FIELDS => Entry::Interaction(record.deserialize(None)?),
                _ => Entry::Label(record.deserialize(None)?),
            };
            if let refusal @ Err(_) = visit(entry) {
                return Ok(refusal);
            }
        }
        Ok(Ok(()))
    }

    fn rewind(self) -> csv::Result<Reader<SpooledTempFile>> {
        let mut file = self.writer.into_inner().map_err(|cause| cause.into_error())?;
        file.rewind()?;
        Ok(ReaderBuilder::new().has_headers(false).flexible(true).from_reader(file))
    }
}
