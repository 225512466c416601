//! Cursor pagination.

use chrono::{DateTime, Utc};
use recuse_core::error::Result;
use serde::Serialize;
use sqlx::AssertSqlSafe;
use sqlx::any::AnyRow;

use super::columns::Columns;
use super::transaction::{Query, ReadTransaction};

/// The rows after a cursor.
#[derive(Clone, Copy, Debug)]
pub struct Window {
    pub cursor: Option<i64>,
    pub limit: i64,
    pub newest_first: bool,
}

impl Window {
    pub const ALL: Self = Self { cursor: None, limit: i64::MAX - 1, newest_first: false };

    /// Appends the cursor condition, order and limit to a `WHERE`. `column` must be the result's first column.
    pub(crate) fn over(self, select: &str, column: &str) -> AssertSqlSafe<String> {
        let (beyond, order) = if self.newest_first { ('<', "DESC") } else { ('>', "ASC") };
        let next = (1..).find(|number| !select.contains(&format!("${number}"))).unwrap_or(1);
        AssertSqlSafe(format!("{select} AND {column} {beyond} ${next} ORDER BY {column} {order} LIMIT ${}", next + 1))
    }
}

/// From one time up to another, either of which may be open.
#[derive(Clone, Copy, Debug, Default)]
pub struct Period {
    pub since: Option<DateTime<Utc>>,
    pub until: Option<DateTime<Utc>>,
}

impl Period {
    pub(crate) fn bounds(self) -> [i64; 2] {
        [(self.since, i64::MIN), (self.until, i64::MAX)]
            .map(|(time, open)| time.map_or(open, |time| time.timestamp_micros()))
    }
}

/// A part of a listing, oldest first unless `newest_first` was asked for.
#[derive(Debug, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Page<T> {
    pub items: Vec<T>,
    /// Pass it as `cursor` for the next part; null at the end.
    pub next_cursor: Option<String>,
}

impl<T> Page<T> {
    pub fn map<U>(self, convert: impl FnMut(T) -> U) -> Page<U> {
        Page { items: self.items.into_iter().map(convert).collect(), next_cursor: self.next_cursor }
    }
}

impl ReadTransaction {
    /// Fetches one page. The text of `query` must come from [`Window::over`].
    pub(crate) async fn page<T>(
        &mut self,
        query: Query<'_>,
        window: Window,
        decode: impl Fn(&AnyRow) -> Result<T>,
    ) -> Result<Page<T>> {
        let start = window.cursor.unwrap_or(if window.newest_first { i64::MAX } else { 0 });
        // Not a cached statement: its plan could not know which filters are set, or where the page starts.
        let query = query.bind(start).bind(window.limit + 1).persistent(false);
        let rows = self.rows(query).await?;
        let (shown, more) = rows.split_at(rows.len().min(window.limit as usize));
        let cursor = shown.last().filter(|_| !more.is_empty()).map(|row| row.field::<i64>(0)).transpose()?;
        Ok(Page {
            items: shown.iter().map(decode).collect::<Result<_>>()?,
            next_cursor: cursor.map(|at| at.to_string()),
        })
    }
}
