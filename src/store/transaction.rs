use std::ops::{Deref, DerefMut};
use std::time::Duration;

use chrono::Utc;
use futures_util::TryStreamExt;
use itertools::Itertools;
use serde::Serialize;
use sqlx::any::{AnyArguments, AnyRow};
use sqlx::{Any, AssertSqlSafe, Row, Transaction};
use tokio::sync::{OwnedMutexGuard, watch};
use utoipa::ToSchema;

use super::{Actor, EventKind};
use crate::error::{Code, Result};

pub(super) type Query<'q> = sqlx::query::Query<'q, Any, AnyArguments>;

/// SQLite looks `$n` up by name, at a cost that grows with the square of their number.
pub(super) const BATCH_ROWS: usize = 100;

/// Also how long a write waits for another, such as an import.
const STATEMENT_TIMEOUT: Duration = Duration::from_secs(60);

/// A connection that a failover left open would otherwise hold its caller, and every later write, for good.
pub(super) async fn in_time<T>(step: impl Future<Output = sqlx::Result<T>>) -> Result<T> {
    let late = |_| Code::Unavailable.because(format!("the database did not answer within {STATEMENT_TIMEOUT:?}"));
    Ok(tokio::time::timeout(STATEMENT_TIMEOUT, step).await.map_err(late)??)
}

/// A consistent view of the database.
pub struct Read(pub(super) Transaction<'static, Any>);

/// Where the database stands. The other revisions say when each part last changed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct State {
    pub revision: i64,
    /// Tells this revision from one of the same number that was written after a restore.
    pub changed_at: i64,
    pub data_revision: i64,
    pub coverage_revision: i64,
    pub modules_revision: i64,
    pub model_version: Option<i64>,
}

/// The rows after a cursor.
#[derive(Clone, Copy, Debug)]
pub struct Window {
    pub cursor: Option<i64>,
    pub limit: i64,
    pub newest_first: bool,
}

impl Window {
    pub const ALL: Self = Self { cursor: None, limit: i64::MAX - 1, newest_first: false };

    /// Ends a query's `WHERE`. `column` is the cursor, and the first of the result.
    pub(super) fn over(self, select: &str, column: &str) -> AssertSqlSafe<String> {
        let (beyond, order) = if self.newest_first { ('<', "DESC") } else { ('>', "ASC") };
        let next = (1..).find(|number| !select.contains(&format!("${number}"))).unwrap_or(1);
        AssertSqlSafe(format!("{select} AND {column} {beyond} ${next} ORDER BY {column} {order} LIMIT ${}", next + 1))
    }
}

/// A part of a listing, oldest first unless `newest_first` was asked for.
#[derive(Debug, Serialize, ToSchema)]
pub struct Page<T> {
    pub items: Vec<T>,
    /// Pass it as `cursor` for the next part; null at the end.
    pub next_cursor: Option<String>,
}

impl Read {
    pub async fn state(&mut self) -> Result<State> {
        let row = self.one(sql!("SELECT * FROM state")).await?;
        Ok(State {
            revision: row.try_get("revision")?,
            changed_at: row.try_get("changed_at")?,
            data_revision: row.try_get("data_revision")?,
            coverage_revision: row.try_get("coverage_revision")?,
            modules_revision: row.try_get("modules_revision")?,
            model_version: row.try_get("model_version")?,
        })
    }

    pub(super) async fn all<T>(&mut self, query: Query<'_>, decode: impl Fn(&AnyRow) -> Result<T>) -> Result<Vec<T>> {
        in_time(query.fetch_all(&mut *self.0)).await?.iter().map(decode).collect()
    }

    pub(super) async fn any(&mut self, query: Query<'_>) -> Result<bool> {
        Ok(in_time(query.fetch_optional(&mut *self.0)).await?.is_some())
    }

    pub(super) async fn one(&mut self, query: Query<'_>) -> Result<AnyRow> {
        in_time(query.fetch_one(&mut *self.0)).await
    }

    /// For results that are too large to hold twice.
    pub(super) async fn each(&mut self, query: Query<'_>, mut visit: impl FnMut(&AnyRow) -> Result<()>) -> Result<()> {
        let mut rows = query.fetch(&mut *self.0);
        while let Some(row) = in_time(rows.try_next()).await? {
            visit(&row)?;
        }
        Ok(())
    }

    pub(super) async fn first<T>(
        &mut self,
        query: Query<'_>,
        decode: impl Fn(&AnyRow) -> Result<T>,
    ) -> Result<Option<T>> {
        in_time(query.fetch_optional(&mut *self.0)).await?.as_ref().map(decode).transpose()
    }

    /// The text of `query` comes from [`Window::over`].
    pub(super) async fn page<T>(
        &mut self,
        query: Query<'_>,
        window: Window,
        decode: impl Fn(&AnyRow) -> Result<T>,
    ) -> Result<Page<T>> {
        let start = window.cursor.unwrap_or(if window.newest_first { i64::MAX } else { 0 });
        let rows = in_time(query.bind(start).bind(window.limit + 1).fetch_all(&mut *self.0)).await?;
        let (shown, more) = rows.split_at(rows.len().min(window.limit as usize));
        let cursor = shown.last().filter(|_| !more.is_empty()).map(|row| row.try_get::<i64, _>(0)).transpose()?;
        Ok(Page {
            items: shown.iter().map(decode).collect::<Result<_>>()?,
            next_cursor: cursor.map(|at| at.to_string()),
        })
    }

    /// Runs `text` for batches of `rows`, with `{}` replaced by one `($1, $2 ..)` for each row.
    pub(super) async fn batched<T: Sync>(
        &mut self,
        text: &'static str,
        columns: usize,
        rows: &[T],
        bind: impl for<'q> Fn(Query<'q>, &'q T) -> Query<'q>,
    ) -> Result<Vec<AnyRow>> {
        let mut found = Vec::new();
        for batch in rows.chunks(BATCH_ROWS) {
            let tuple =
                |row| format!("({})", (1..=columns).map(|column| format!("${}", row * columns + column)).join(", "));
            let statement = AssertSqlSafe(text.replace("{}", &(0..batch.len()).map(tuple).join(", ")));
            found.extend(in_time(batch.iter().fold(sqlx::query(statement), &bind).fetch_all(&mut *self.0)).await?);
        }
        Ok(found)
    }
}

/// What this process has committed so far.
#[derive(Clone, Copy, Default)]
pub struct Commits {
    /// How many commits queued a job. Only those concern a worker.
    pub with_jobs: u64,
}

/// A transaction that changes the database. Dropping it changes nothing.
pub struct Write {
    read: Read,
    pub(super) actor: Actor,
    /// The revision that this write becomes, if it logs an event.
    pub(super) revision: i64,
    pub(super) now: i64,
    pub(super) logged: Vec<EventKind>,
    pub(super) queued_job: bool,
    commits: watch::Sender<Commits>,
    _turn: OwnedMutexGuard<()>,
}

impl Write {
    pub(super) async fn lock(
        mut read: Read,
        actor: Actor,
        turn: OwnedMutexGuard<()>,
        commits: watch::Sender<Commits>,
    ) -> Result<Self> {
        let row = read.one(sql!("UPDATE state SET revision = revision RETURNING revision")).await?;
        let (revision, now) = (row.try_get::<i64, _>(0)? + 1, Utc::now().timestamp_micros());
        Ok(Self { read, actor, revision, now, logged: Vec::new(), queued_job: false, commits, _turn: turn })
    }

    /// Returns the number of rows changed.
    pub(super) async fn run(&mut self, query: Query<'_>) -> Result<u64> {
        Ok(in_time(query.execute(&mut *self.read.0)).await?.rows_affected())
    }

    /// Takes `count` unused numbers, counting from 0, and returns the first.
    pub(super) async fn take(&mut self, counter: &str, count: usize) -> Result<i64> {
        let text = "INSERT INTO counters VALUES ($1, $2)
                    ON CONFLICT (name) DO UPDATE SET taken = counters.taken + $2 RETURNING taken";
        let taken: i64 = self.one(sql!(text, counter, count as i64)).await?.try_get(0)?;
        Ok(taken - count as i64)
    }

    /// The next version or row number, counting from 1.
    pub(super) async fn next(&mut self, counter: &str) -> Result<i64> {
        Ok(self.take(counter, 1).await? + 1)
    }

    pub async fn commit(mut self) -> Result<()> {
        if !self.logged.is_empty() {
            let text = "UPDATE state SET revision = $1, changed_at = $2, data_revision = COALESCE($3, data_revision),
                        coverage_revision = COALESCE($4, coverage_revision)";
            let [data, coverage] = [EventKind::changes_data, EventKind::changes_coverage]
                .map(|changes| self.logged.iter().any(changes).then_some(self.revision));
            self.run(sql!(text, self.revision, self.now, data, coverage)).await?;
        }
        in_time(self.read.0.commit()).await?;
        self.commits.send_modify(|commits| commits.with_jobs += u64::from(self.queued_job));
        Ok(())
    }
}

impl Deref for Write {
    type Target = Read;

    fn deref(&self) -> &Read {
        &self.read
    }
}

impl DerefMut for Write {
    fn deref_mut(&mut self) -> &mut Read {
        &mut self.read
    }
}
