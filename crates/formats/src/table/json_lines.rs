//! JSON Lines: one object on each line. Its keys are the columns.

use std::io::{BufRead, BufReader, Lines, Read};
use std::path::{Path, PathBuf};

use csv::ByteRecord;
use indexmap::{IndexMap, IndexSet};
use recuse_core::error::{Error, Result};
use serde_json::value::RawValue;

use super::records::{NOT_UTF8, Records, Sheet, fault_at};
use crate::cells::properties::Form;

/// More than a table of vectors can have. Keys that are data would otherwise make rows without end.
const MAX_KEYS: usize = 4096;

/// A number keeps its text, so that a long id loses no digits.
type Object = IndexMap<String, Box<RawValue>>;

struct Objects {
    path: PathBuf,
    lines: Lines<BufReader<Box<dyn Read>>>,
    line: u64,
}

struct JsonLines {
    objects: Objects,
    keys: IndexSet<String>,
    /// Those of the last record.
    forms: Vec<Form>,
}

pub fn is_start(text: &[u8]) -> bool {
    text.trim_ascii_start().strip_prefix(b"{").is_some_and(|rest| rest.trim_ascii_start().starts_with(b"\""))
}

/// Writers leave out the keys of missing values, so one pass gathers the keys, and `again` starts the next.
pub fn open(path: &Path, text: Box<dyn Read>, again: impl FnOnce() -> Result<Box<dyn Read>>) -> Result<Sheet> {
    if !path.is_file() {
        return Err(Error::file(path, "JSON Lines are read twice, so they cannot come through a pipe"));
    }
    let mut objects = Objects::new(path, text);
    let mut keys = IndexSet::new();
    while let Some(object) = objects.next()? {
        keys.extend(object.into_keys());
        if keys.len() > MAX_KEYS {
            return Err(fault_at(path, objects.line, format!("the objects have over {MAX_KEYS} different keys")));
        }
    }
    let names = keys.iter().cloned().collect();
    Ok(Sheet::new(path, names, JsonLines { objects: Objects::new(path, again()?), keys, forms: Vec::new() }))
}

impl Objects {
    fn new(path: &Path, text: Box<dyn Read>) -> Self {
        Self { path: path.into(), lines: BufReader::new(text).lines(), line: 0 }
    }

    fn next(&mut self) -> Result<Option<Object>> {
        for text in self.lines.by_ref() {
            self.line += 1;
            let text = text.map_err(|cause| match cause.kind() {
                std::io::ErrorKind::InvalidData => fault_at(&self.path, self.line, NOT_UTF8),
                _ => Error::file(&self.path, cause),
            })?;
            if !text.trim().is_empty() {
                // The parser's own message may quote a label.
                return serde_json::from_str(&text).map(Some).map_err(|cause| {
                    let cause = format!("expected one whole JSON object on each line; see column {}", cause.column());
                    fault_at(&self.path, self.line, cause)
                });
            }
        }
        Ok(None)
    }
}

/// The field that a name such as `properties.product_id` stands for.
fn nested_field(object: &Object, name: &str) -> Option<Box<RawValue>> {
    let (outer, rest) = name.split_once('.')?;
    let mut inner: Object = serde_json::from_str(object.get(outer)?.get()).ok()?;
    inner.swap_remove(rest).or_else(|| nested_field(&inner, rest))
}

impl Records for JsonLines {
    fn widen(&mut self, names: &[String]) -> bool {
        self.keys = names.iter().cloned().collect();
        true
    }

    fn form(&self, column: usize) -> Form {
        self.forms.get(column).copied().unwrap_or(Form::Cell)
    }

    fn read(&mut self, cells: &mut ByteRecord) -> Result<Option<u64>> {
        let Some(object) = self.objects.next()? else { return Ok(None) };
        cells.clear();
        self.forms.clear();
        for key in &self.keys {
            let nested = if object.contains_key(key) { None } else { nested_field(&object, key) };
            let json = object.get(key).or(nested.as_ref()).map_or("null", |value| value.get());
            let text: Option<String> = serde_json::from_str(json).unwrap_or_else(|_| Some(json.into()));
            self.forms.push(if json.starts_with('"') { Form::String } else { Form::Literal });
            cells.push_field(text.unwrap_or_default().as_bytes());
        }
        Ok(Some(self.objects.line))
    }
}
