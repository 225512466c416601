//! A Parquet file as rows of text, so that it meets the very checks that a CSV file does.

use std::fs::File;
use std::io::Read;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use chrono::{DateTime, NaiveDate};
use csv::ByteRecord;
use itertools::Itertools;
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use parquet::record::reader::RowIter;
use recuse_core::error::{Error, Result};

use super::compressed::{self, UnpackBudget};

pub struct Parquet(RowIter<'static>);

/// The library panics on some damaged files, and on the column types that it has no text for.
fn guarded<T>(path: &Path, read: impl FnOnce() -> Result<T, ParquetError>) -> Result<T> {
    let outcome =
        catch_unwind(AssertUnwindSafe(read)).map_err(|_| "it is damaged, or has a column of an unusual type".into());
    let outcome = outcome.and_then(|read| read.map_err(|cause| cause.to_string()));
    outcome.map_err(|cause: String| Error::file(path, format!("cannot read it as Parquet: {cause}")))
}

impl Parquet {
    /// Returns the columns' names too. That of a data frame's index is empty.
    pub fn open(path: &Path, mut decompressed: impl Read) -> Result<(Self, Vec<String>)> {
        guarded(path, || {
            // It is read from its end, which a packed stream does not allow.
            let file = match compressed::is_compressed(path) {
                true => tempfile::tempfile()
                    .and_then(|mut copy| std::io::copy(&mut decompressed, &mut copy).map(|_| copy))?,
                false => File::open(path)?,
            };
            let mut budget = UnpackBudget::for_compressed(file.metadata()?.len());
            let reader = SerializedFileReader::new(file)?;
            for group in reader.metadata().row_groups() {
                // A run of equal values takes no room in the file, so rows count as well.
                budget.spend(group.total_byte_size().max(group.num_rows().saturating_mul(24)).unsigned_abs())?;
            }
            let fields =
                reader.metadata().file_metadata().schema().get_fields().iter().map(|field| field.name().trim());
            let names =
                fields.map(|name| if name.starts_with("__index_level_") { "" } else { name }.to_owned()).collect();
            Ok((Self(RowIter::from_file_into(Box::new(reader))), names))
        })
    }

    /// Returns whether there was another row.
    pub fn read(&mut self, path: &Path, cells: &mut ByteRecord) -> Result<bool> {
        guarded(path, || {
            let Some(row) = self.0.next().transpose()? else { return Ok(false) };
            cells.clear();
            row.get_column_iter().for_each(|(_, field)| cells.push_field(text(field).as_bytes()));
            Ok(true)
        })
    }
}

fn text(field: &Field) -> String {
    let time = |time: Option<DateTime<_>>| time.map_or("out of range".into(), |time| time.to_rfc3339());
    match field {
        Field::Null => String::new(),
        Field::Float(number) if number.is_nan() => String::new(),
        Field::Double(number) if number.is_nan() => String::new(),
        // A data frame turns a column of whole numbers into floats as soon as one is missing.
        Field::Float(number) => number.to_string(),
        Field::Double(number) => number.to_string(),
        // Warehouses write whole numbers as decimals, which the library prints as `123.`.
        Field::Decimal(_) => field.to_string().trim_end_matches('.').into(),
        Field::Bytes(bytes) => bytes.as_utf8().map_or_else(|_| hex::encode(bytes.data()), String::from),
        Field::Str(text) => text.clone(),
        Field::Date(days) => NaiveDate::from_epoch_days(*days).map_or("out of range".into(), |date| date.to_string()),
        Field::TimestampMillis(millis) => time(DateTime::from_timestamp_millis(*millis)),
        Field::TimestampMicros(micros) => time(DateTime::from_timestamp_micros(*micros)),
        Field::ListInternal(list) => list.elements().iter().map(text).join("|"),
        other => other.to_string(),
    }
}
