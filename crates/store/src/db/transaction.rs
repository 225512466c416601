//! A consistent view of the database, and the ways to run a query in it.

use std::sync::Arc;
use std::time::Duration;

use chrono::Utc;
use futures_util::TryStreamExt;
use itertools::Itertools;
use recuse_core::error::{Code, Result};
use sqlx::any::{AnyArguments, AnyRow};
use sqlx::{Any, AnyPool, AssertSqlSafe, Transaction};

use super::columns::Columns;
use super::dialect::Dialect;
use super::errors::database_error;

pub(crate) type Query<'q> = sqlx::query::Query<'q, Any, AnyArguments>;

/// Rows held in memory at a time, where there can be millions.
pub(crate) const CHUNK_ROWS: usize = 1000;

/// The timeout of one statement, and so also of an edit that waits for another, such as an import.
const STATEMENT_TIMEOUT: Duration = Duration::from_secs(60);

/// Awaits `step` with a timeout. A connection left open by a failover would otherwise block all writes for good.
pub(crate) async fn in_time<T>(step: impl Future<Output = sqlx::Result<T>>) -> Result<T> {
    let late = |_| Code::Unavailable.because(format!("the database did not answer within {STATEMENT_TIMEOUT:?}"));
    tokio::time::timeout(STATEMENT_TIMEOUT, step).await.map_err(late)?.map_err(database_error)
}

pub struct ReadTransaction {
    pub(crate) connection: Transaction<'static, Any>,
    pub(crate) dialect: Arc<Dialect>,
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
    pub(crate) async fn begin(pool: &AnyPool, dialect: &Arc<Dialect>, statement: String) -> Result<Self> {
        Ok(Self { connection: in_time(pool.begin_with(AssertSqlSafe(statement))).await?, dialect: dialect.clone() })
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

    pub(crate) async fn all<T>(&mut self, query: Query<'_>, decode: impl Fn(&AnyRow) -> Result<T>) -> Result<Vec<T>> {
        in_time(self.prepared(query).fetch_all(&mut *self.connection)).await?.iter().map(decode).collect()
    }

    pub(crate) async fn any(&mut self, query: Query<'_>) -> Result<bool> {
        Ok(in_time(self.prepared(query).fetch_optional(&mut *self.connection)).await?.is_some())
    }

    pub(crate) async fn one(&mut self, query: Query<'_>) -> Result<AnyRow> {
        in_time(self.prepared(query).fetch_one(&mut *self.connection)).await
    }

    /// Streams the rows to `visit`, for results that are too large to hold twice.
    pub(crate) async fn each(&mut self, query: Query<'_>, mut visit: impl FnMut(&AnyRow) -> Result<()>) -> Result<()> {
        let mut rows = self.prepared(query).fetch(&mut *self.connection);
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
        in_time(self.prepared(query).fetch_optional(&mut *self.connection)).await?.as_ref().map(decode).transpose()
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
            found.extend(
                in_time(
                    self.prepared(batch.iter().fold(sqlx::query(statement), &bind)).fetch_all(&mut *self.connection),
                )
                .await?,
            );
        }
        Ok(found)
    }
}
