use std::ops::{Deref, DerefMut};
use std::time::Duration;

use chrono::Utc;
use futures_util::TryStreamExt;
use itertools::Itertools;
use recuse_core::error::{Code, Result};
use sqlx::any::{AnyArguments, AnyRow};
use sqlx::{Any, AssertSqlSafe, Transaction};
use tokio::sync::{OwnedMutexGuard, watch};

use crate::columns::Columns;
use crate::errors::database_error;
use crate::event_kinds::{Actor, EventKind};

pub(crate) type Query<'q> = sqlx::query::Query<'q, Any, AnyArguments>;

/// SQLite looks `$n` up by name, at a cost that grows with the square of their number.
pub(crate) const BATCH_ROWS: usize = 100;

/// Also how long a write waits for another, such as an import.
const STATEMENT_TIMEOUT: Duration = Duration::from_secs(60);

/// A connection that a failover left open would otherwise hold its caller, and every later write, for good.
pub(crate) async fn in_time<T>(step: impl Future<Output = sqlx::Result<T>>) -> Result<T> {
    let late = |_| Code::Unavailable.because(format!("the database did not answer within {STATEMENT_TIMEOUT:?}"));
    tokio::time::timeout(STATEMENT_TIMEOUT, step).await.map_err(late)?.map_err(database_error)
}

/// A consistent view of the database.
pub struct ReadTransaction(pub(crate) Transaction<'static, Any>);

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

impl ReadTransaction {
    pub async fn state(&mut self) -> Result<State> {
        let row = self.one(sql!("SELECT * FROM state")).await?;
        Ok(State {
            revision: row.field("revision")?,
            changed_at: row.field("changed_at")?,
            data_revision: row.field("data_revision")?,
            coverage_revision: row.field("coverage_revision")?,
            modules_revision: row.field("modules_revision")?,
            model_version: row.field("model_version")?,
        })
    }

    pub(crate) async fn all<T>(&mut self, query: Query<'_>, decode: impl Fn(&AnyRow) -> Result<T>) -> Result<Vec<T>> {
        in_time(query.fetch_all(&mut *self.0)).await?.iter().map(decode).collect()
    }

    pub(crate) async fn any(&mut self, query: Query<'_>) -> Result<bool> {
        Ok(in_time(query.fetch_optional(&mut *self.0)).await?.is_some())
    }

    pub(crate) async fn one(&mut self, query: Query<'_>) -> Result<AnyRow> {
        in_time(query.fetch_one(&mut *self.0)).await
    }

    /// For results that are too large to hold twice.
    pub(crate) async fn each(&mut self, query: Query<'_>, mut visit: impl FnMut(&AnyRow) -> Result<()>) -> Result<()> {
        let mut rows = query.fetch(&mut *self.0);
        while let Some(row) = in_time(rows.try_next()).await? {
            visit(&row)?;
        }
        Ok(())
    }

    pub(crate) async fn first<T>(
        &mut self,
        query: Query<'_>,
        decode: impl Fn(&AnyRow) -> Result<T>,
    ) -> Result<Option<T>> {
        in_time(query.fetch_optional(&mut *self.0)).await?.as_ref().map(decode).transpose()
    }

    /// Runs `text` for batches of `rows`, with `{}` replaced by one `($1, $2 ..)` for each row.
    pub(crate) async fn batched<T: Sync>(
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
pub struct WriteTransaction {
    read: ReadTransaction,
    pub(crate) actor: Actor,
    /// The revision that this write becomes, if it logs an event.
    pub(crate) revision: i64,
    pub(crate) now: i64,
    pub(crate) logged: Vec<EventKind>,
    pub(crate) queued_job: bool,
    commits: watch::Sender<Commits>,
    _turn: OwnedMutexGuard<()>,
}

impl WriteTransaction {
    pub(crate) async fn lock(
        mut read: ReadTransaction,
        actor: Actor,
        turn: OwnedMutexGuard<()>,
        commits: watch::Sender<Commits>,
    ) -> Result<Self> {
        let row = read.one(sql!("UPDATE state SET revision = revision RETURNING revision")).await?;
        let revision = row.field::<i64>(0)? + 1;
        let now = Utc::now().timestamp_micros();
        Ok(Self { read, actor, revision, now, logged: Vec::new(), queued_job: false, commits, _turn: turn })
    }

    /// Returns the number of rows changed.
    pub(crate) async fn run(&mut self, query: Query<'_>) -> Result<u64> {
        Ok(in_time(query.execute(&mut *self.read.0)).await?.rows_affected())
    }

    /// Takes `count` unused numbers, counting from 0, and returns the first.
    pub(crate) async fn take(&mut self, counter: &str, count: usize) -> Result<i64> {
        let text = "INSERT INTO counters VALUES ($1, $2)
                    ON CONFLICT (name) DO UPDATE SET taken = counters.taken + $2 RETURNING taken";
        let taken: i64 = self.one(sql!(text, counter, count as i64)).await?.field(0)?;
        Ok(taken - count as i64)
    }

    /// The next version or row number, counting from 1.
    pub(crate) async fn next(&mut self, counter: &str) -> Result<i64> {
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

impl Deref for WriteTransaction {
    type Target = ReadTransaction;

    fn deref(&self) -> &ReadTransaction {
        &self.read
    }
}

impl DerefMut for WriteTransaction {
    fn deref_mut(&mut self) -> &mut ReadTransaction {
        &mut self.read
    }
}
