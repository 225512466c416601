//! A Parquet file as rows of text, so that it meets the very checks that a CSV file does.

use std::fs::File;
use std::io::Read;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use chrono::{DateTime, NaiveDate};
use csv::ByteRecord;
use itertools::Itertools;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type as PhysicalType};
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::record::Field;
use parquet::record::reader::RowIter;
use parquet::schema::types::{Type, TypePtr};
use recuse_core::error::{Error, Result};
use serde::Deserialize;

use super::parts::PartFile;
use super::records::{CellType, Records, Sheet};
use crate::cells::properties::Form;
use crate::compressed::{self, UnpackBudget};

/// A run of equal values takes no room in the file, so a row counts as this much when it is unpacked.
const MIN_ROW_BYTES: i64 = 24;

struct Parquet {
    path: PathBuf,
    schema: TypePtr,
    used: Vec<bool>,
    /// The one until the first row is read, and then the other.
    file: Option<SerializedFileReader<File>>,
    rows: Option<RowIter<'static>>,
    line: u64,
    /// The start and the step of an index that pandas stored as a range. It is the last column.
    range: Option<(i64, i64)>,
}

/// What pandas notes in the file about its index.
#[derive(Deserialize)]
struct PandasNote {
    index_columns: Vec<PandasIndex>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum PandasIndex {
    Column(String),
    Range { name: Option<String>, start: i64, step: i64 },
}

fn pandas_index(file: &SerializedFileReader<File>) -> Option<PandasIndex> {
    let note = file.metadata().file_metadata().key_value_metadata()?.iter().find(|entry| entry.key == "pandas")?;
    let index =
        serde_json::from_str::<PandasNote>(note.value.as_ref()?).ok()?.index_columns.into_iter().exactly_one().ok()?;
    // Every data frame has this one unless it is given another.
    (!matches!(index, PandasIndex::Range { name: None, start: 0, step: 1 })).then_some(index)
}

/// The library panics on some damaged files.
fn guarded<T>(path: &Path, read: impl FnOnce() -> Result<T, ParquetError>) -> Result<T> {
    let outcome = catch_unwind(AssertUnwindSafe(read)).map_err(|_| "it is damaged".into());
    let outcome = outcome.and_then(|read| read.map_err(|cause| cause.to_string()));
    outcome.map_err(|cause: String| Error::file(path, format!("cannot read it as Parquet: {cause}")))
}

pub fn open(part: &PartFile, mut decompressed: impl Read) -> Result<Sheet> {
    let path = &part.path;
    guarded(path, || {
        // It is read from its end, which a packed stream does not allow.
        let file = match compressed::is_compressed(path) {
            true => {
                tempfile::tempfile().and_then(|mut copy| std::io::copy(&mut decompressed, &mut copy).map(|_| copy))?
            }
            false => File::open(path)?,
        };
        let mut budget = UnpackBudget::for_compressed(file.metadata()?.len());
        let file = SerializedFileReader::new(file)?;
        for group in file.metadata().row_groups() {
            budget.spend(group.total_byte_size().max(group.num_rows().saturating_mul(MIN_ROW_BYTES)).unsigned_abs())?;
        }

        let schema = file.metadata().file_metadata().schema_descr().root_schema_ptr();
        let mut names: Vec<String> = schema.get_fields().iter().map(|field| field.name().trim().to_owned()).collect();
        let mut types = schema.get_fields().iter().map(|field| cell_type(field)).collect_vec();
        let (index, range) = match pandas_index(&file) {
            Some(PandasIndex::Column(name)) => (names.iter().position(|other| *other == name), None),
            // It only continues the row numbers of the part before.
            Some(PandasIndex::Range { name: None, .. }) if part.is_in_folder => (None, None),
            Some(PandasIndex::Range { name, start, step })
                if name.as_ref().is_none_or(|name| !names.contains(name)) =>
            {
                names.push(name.unwrap_or_default());
                types.push(CellType::Text);
                (Some(names.len() - 1), Some((start, step)))
            }
            _ => (None, None),
        };
        let records =
            Parquet { path: path.into(), schema, used: Vec::new(), file: Some(file), rows: None, line: 0, range };
        Ok(Sheet { types, index, ..Sheet::new(path, names, records) })
    })
}

fn cell_type(field: &Type) -> CellType {
    let info = field.get_basic_info();
    if field.is_group() {
        let is_list = info.converted_type() == ConvertedType::LIST;
        return if is_list || is_spark_vector(field) { CellType::Text } else { CellType::Unreadable };
    }
    match (info.converted_type(), field.get_physical_type()) {
        _ if info.logical_type_ref() == Some(&LogicalType::Uuid) => CellType::Uuid,
        (ConvertedType::INTERVAL, _) => CellType::Unreadable,
        (ConvertedType::DECIMAL, _) => CellType::Decimal,
        (_, PhysicalType::FLOAT) => CellType::Float { exact_bits: f32::MANTISSA_DIGITS },
        (_, PhysicalType::DOUBLE) => CellType::Float { exact_bits: f64::MANTISSA_DIGITS },
        _ => CellType::Text,
    }
}

/// The library gives such a time as a bare number.
fn is_in_nanoseconds(field: &Type) -> bool {
    matches!(field.get_basic_info().logical_type_ref(), Some(LogicalType::Timestamp(time)) if time.unit == TimeUnit::NANOS)
}

fn is_spark_vector(group: &Type) -> bool {
    group.get_fields().iter().map(|field| field.name()).eq(["type", "size", "indices", "values"])
}

impl Parquet {
    fn rows_of(&self, file: SerializedFileReader<File>) -> Result<RowIter<'static>, ParquetError> {
        let fields = self.schema.get_fields().iter().zip(&self.used).filter(|(_, used)| **used);
        let fields = fields.map(|(field, _)| field.clone()).collect();
        let projection = Type::group_type_builder(self.schema.name()).with_fields(fields).build()?;
        RowIter::from_file_into(Box::new(file)).project(Some(projection))
    }
}

impl Records for Parquet {
    fn select(&mut self, used: &[bool]) {
        self.used = used[..self.schema.get_fields().len()].to_vec();
    }

    fn form(&self, column: usize) -> Form {
        let is_string = |field: &TypePtr| {
            field.is_primitive()
                && field.get_physical_type() == PhysicalType::BYTE_ARRAY
                && cell_type(field) == CellType::Text
        };
        let of_field = |field| if is_string(field) { Form::String } else { Form::Literal };
        self.schema.get_fields().get(column).map_or(Form::Cell, of_field)
    }

    fn read(&mut self, cells: &mut ByteRecord) -> Result<Option<u64>> {
        if let Some(file) = self.file.take() {
            self.rows = Some(guarded(&self.path, || self.rows_of(file))?);
        }
        guarded(&self.path, || {
            let Some(row) = self.rows.as_mut().and_then(Iterator::next).transpose()? else { return Ok(None) };
            let mut fields = row.get_column_iter().map(|(_, field)| field);
            cells.clear();
            for (column, &used) in self.schema.get_fields().iter().zip(&self.used) {
                let cell = match used.then(|| fields.next()).flatten() {
                    Some(Field::Bytes(bytes)) if cell_type(column) == CellType::Uuid => hex::encode(bytes.data()),
                    Some(&Field::Long(nanos)) if is_in_nanoseconds(column) => {
                        DateTime::from_timestamp_nanos(nanos).to_rfc3339()
                    }
                    field => field.map(text).unwrap_or_default(),
                };
                cells.push_field(cell.as_bytes());
            }
            cells.extend(
                self.range
                    .map(|(start, step)| (i128::from(start) + i128::from(step) * i128::from(self.line)).to_string()),
            );
            self.line += 1;
            Ok(Some(self.line))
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
        Field::ListInternal(list) => format!("[{}]", list.elements().iter().map(element).join(",")),
        // A dense vector of Spark's has no indices.
        Field::Group(vector) => match &vector.get_column_iter().map(|(_, field)| field).collect_vec()[..] {
            [_, _, Field::Null, values] => text(values),
            _ => field.to_string(),
        },
        other => other.to_string(),
    }
}

/// As in JSON.
fn element(field: &Field) -> String {
    match field {
        Field::Str(_) | Field::Bytes(_) => serde_json::Value::from(text(field)).to_string(),
        _ => Some(text(field)).filter(|text| !text.is_empty()).unwrap_or_else(|| "null".into()),
    }
}
