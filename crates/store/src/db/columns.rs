//! Conversions between our types and the four column types that both databases share.

use std::fmt::Display;
use std::str::FromStr;

use chrono::{DateTime, Utc};
use recuse_core::error::{Code, Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sqlx::any::AnyRow;
use sqlx::{Any, ColumnIndex, Decode, Row, Type};

use super::errors::database_error;

pub fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("records have string keys")
}

/// Little-endian, four bytes each.
pub fn pack_keys(keys: impl IntoIterator<Item = u32>) -> Vec<u8> {
    keys.into_iter().flat_map(u32::to_le_bytes).collect()
}

pub fn unpack_keys(bytes: &[u8]) -> impl Iterator<Item = u32> {
    bytes.as_chunks().0.iter().map(|&key| u32::from_le_bytes(key))
}

pub fn corrupt(column: &str, cause: impl Display) -> Error {
    Code::Corrupt.because(format!("the stored `{column}` cannot be read: {cause}"))
}

/// Typed access to a row's columns. The `maybe_` forms return `None` for NULL.
pub trait Columns {
    fn field<'r, T: Decode<'r, Any> + Type<Any>>(&'r self, column: impl ColumnIndex<AnyRow>) -> Result<T>;
    fn maybe_json<T: DeserializeOwned>(&self, column: &str) -> Result<Option<T>>;
    fn maybe_parsed<T: FromStr<Err: Display>>(&self, column: &str) -> Result<Option<T>>;
    fn maybe_time(&self, column: &str) -> Result<Option<DateTime<Utc>>>;
    fn key(&self, column: &str) -> Result<u32>;

    fn json<T: DeserializeOwned>(&self, column: &str) -> Result<T> {
        self.maybe_json(column)?.ok_or_else(|| corrupt(column, "it is null"))
    }

    fn parsed<T: FromStr<Err: Display>>(&self, column: &str) -> Result<T> {
        self.maybe_parsed(column)?.ok_or_else(|| corrupt(column, "it is null"))
    }

    fn time(&self, column: &str) -> Result<DateTime<Utc>> {
        self.maybe_time(column)?.ok_or_else(|| corrupt(column, "it is no time"))
    }
}

impl Columns for AnyRow {
    fn field<'r, T: Decode<'r, Any> + Type<Any>>(&'r self, column: impl ColumnIndex<AnyRow>) -> Result<T> {
        self.try_get(column).map_err(database_error)
    }

    fn maybe_json<T: DeserializeOwned>(&self, column: &str) -> Result<Option<T>> {
        let text: Option<String> = self.field(column)?;
        text.map(|text| serde_json::from_str(&text).map_err(|cause| corrupt(column, cause))).transpose()
    }

    fn maybe_parsed<T: FromStr<Err: Display>>(&self, column: &str) -> Result<Option<T>> {
        let text: Option<String> = self.field(column)?;
        text.map(|text| text.parse().map_err(|cause| corrupt(column, cause))).transpose()
    }

    fn maybe_time(&self, column: &str) -> Result<Option<DateTime<Utc>>> {
        Ok(self.field::<Option<i64>>(column)?.and_then(DateTime::from_timestamp_micros))
    }

    fn key(&self, column: &str) -> Result<u32> {
        u32::try_from(self.field::<i64>(column)?).map_err(|cause| corrupt(column, cause))
    }
}
