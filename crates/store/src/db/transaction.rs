//! A consistent view of the database, and the ways to run a query in it.

use std::sync::Arc;

use chrono::{DateTime, Utc};
use futures_util::TryStreamExt;
use futures_util::future::BoxFuture;
use itertools::Itertools;
use recuse_core::error::Result;
use serde::Serialize;
use sqlx::any::{AnyArguments, AnyRow};
use sqlx::{Any, AssertSqlSafe};

use super::columns::{Columns, json};
use super::dialect::Dialect;
use super::errors::database_error;
use super::pool::{Loan, Pool, Session};

pub(crate) type Query<'q> = sqlx::query::Query<'q, Any, AnyArguments>;

/// Rows held in memory at a time, where there can be millions.
pub(crate) const CHUNK_ROWS: usize = 1000;

pub struct ReadTransaction {
    pub(super) session: Session,
    pub(crate) dialect: Dialect,
    /// What the statement that began it has selected.
    pub(crate) first_rows: Vec<AnyRow>,
}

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
    pub last_event: i64,
    /// How many users like any item.
    pub active_users: usize,
}

impl ReadTransaction {
    pub(crate) async fn begin(pool: &Arc<Pool>, statement: &str) -> Result<Self> {
        let (session, first_rows) = pool.begin(statement).await?;
        Ok(Self { session, dialect: pool.server.dialect.clone(), first_rows })
    }

    pub(crate) fn prepared<'q>(&self, query: Query<'q>) -> Query<'q> {
        if self.dialect.keeps_statements() { query } else { query.persistent(false) }
    }

    /// The time in microseconds since 1970. On PostgreSQL it is the server's, since the hosts' clocks differ.
    pub async fn clock(&mut self) -> Result<i64> {
        match self.dialect.is_sqlite() {
            true => Ok(Utc::now().timestamp_micros()),
            false => self.one(sql!(concat!("SELECT ", postgres_clock!()))).await?.field(0),
        }
    }

    /// [`Self::clock`] as a time.
    pub async fn current_time(&mut self) -> Result<DateTime<Utc>> {
        Ok(DateTime::from_timestamp_micros(self.clock().await?).unwrap_or_default())
    }

    pub async fn state(&mut self) -> Result<State> {
        let text = "SELECT *, (SELECT taken FROM counters WHERE name = 'active_users') AS active_users
                    FROM state ORDER BY revision DESC LIMIT 1";
        let row = self.one(sql!(text)).await?;
        Ok(State {
            revision: row.field("revision")?,
            changed_at: row.field("at")?,
            data_revision: row.field("data_revision")?,
            coverage_revision: row.field("coverage_revision")?,
            modules_revision: row.field("modules_revision")?,
            model_version: row.field("model_version")?,
            last_event: row.field("last_event")?,
            active_users: row.field::<Option<i64>>("active_users")?.unwrap_or(0) as usize,
        })
    }

    /// Streams the rows to `visit`. The watchdog waits for each by itself, so a large result is not taken for silence.
    pub(crate) async fn each(
        &mut self,
        query: Query<'_>,
        mut visit: impl FnMut(&AnyRow) -> Result<()> + Send,
    ) -> Result<()> {
        self.stream(query, &mut |row| visit(&row)).await
    }

    /// It is not generic, so that the driver's futures are compiled once.
    fn stream<'a>(
        &'a mut self,
        query: Query<'a>,
        visit: &'a mut (dyn FnMut(AnyRow) -> Result<()> + Send),
    ) -> BoxFuture<'a, Result<()>> {
        let query = self.prepared(query);
        let Loan { connection, watchdog, .. } = self.session.loan();
        Box::pin(async move {
            let mut rows = query.fetch(connection);
            while let Some(row) = watchdog.wait(rows.try_next()).await? {
                visit(row)?;
                // The driver never yields while rows are waiting, and other calls need this thread.
                tokio::task::consume_budget().await;
            }
            Ok(())
        })
    }

    pub(crate) async fn rows(&mut self, query: Query<'_>) -> Result<Vec<AnyRow>> {
        let mut rows = Vec::new();
        let mut keep = |row| {
            rows.push(row);
            Ok(())
        };
        self.stream(query, &mut keep).await?;
        Ok(rows)
    }

    pub(crate) async fn all<T>(&mut self, query: Query<'_>, decode: impl Fn(&AnyRow) -> Result<T>) -> Result<Vec<T>> {
        self.rows(query).await?.iter().map(decode).collect()
    }

    pub(crate) async fn any(&mut self, query: Query<'_>) -> Result<bool> {
        Ok(!self.rows(query).await?.is_empty())
    }

    pub(crate) async fn one(&mut self, query: Query<'_>) -> Result<AnyRow> {
        self.rows(query).await?.pop().ok_or_else(|| database_error(sqlx::Error::RowNotFound))
    }

    pub(crate) async fn first<T>(
        &mut self,
        query: Query<'_>,
        decode: impl Fn(&AnyRow) -> Result<T>,
    ) -> Result<Option<T>> {
        self.rows(query).await?.first().map(decode).transpose()
    }

    /// Runs `text` for parts of `values`, with each `{}` replaced by a test for membership in the part.
    pub(crate) async fn among<T>(
        &mut self,
        text: &str,
        values: &[impl Serialize + Sync],
        decode: impl Fn(&AnyRow) -> Result<T>,
    ) -> Result<Vec<T>> {
        let text = text.replace("{}", &self.dialect.among_first_argument());
        let mut found = Vec::new();
        for part in values.chunks(CHUNK_ROWS) {
            found.extend(self.all(sql!(AssertSqlSafe(text.as_str()), json(&part)), &decode).await?);
        }
        Ok(found)
    }

    /// Runs `text` for batches of `rows`, with `{}` replaced by one `($1, $2 ..)` for each row.
    pub(crate) async fn batched<T: Sync>(
        &mut self,
        text: &str,
        columns: usize,
        rows: &[T],
        bind: impl for<'q> Fn(Query<'q>, &'q T) -> Query<'q>,
    ) -> Result<Vec<AnyRow>> {
        let mut found = Vec::new();
        for batch in rows.chunks(self.dialect.rows_per_statement()) {
            let tuple =
                |row| format!("({})", (1..=columns).map(|column| format!("${}", row * columns + column)).join(", "));
            let statement = AssertSqlSafe(text.replace("{}", &(0..batch.len()).map(tuple).join(", ")));
            found.extend(self.rows(batch.iter().fold(sqlx::query(statement), &bind)).await?);
        }
        Ok(found)
    }
}
