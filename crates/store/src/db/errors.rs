//! Tells a database that is out of reach, which is worth another try, from a statement that can never succeed.

use std::sync::atomic::{AtomicU64, Ordering};

use recuse_core::error::{Code, Error};
use sqlx::error::DatabaseError;
use sqlx::postgres::PgDatabaseError;

/// SQLite's primary result codes TOOBIG, CONSTRAINT and MISMATCH. An extended code has one in its low byte.
const SQLITE_REJECTIONS: [u32; 3] = [18, 19, 20];
/// The SQLSTATE classes of data exceptions and of constraint violations.
const POSTGRES_REJECTIONS: [&str; 2] = ["22", "23"];

/// SQLite's READONLY, IOERR and FULL.
const SQLITE_STORAGE_FAILURES: [u32; 3] = [8, 10, 13];
/// The SQLSTATEs `disk_full`, `io_error` and `read_only_sql_transaction`.
const POSTGRES_STORAGE_FAILURES: [&str; 3] = ["53100", "58030", "25006"];

static STORAGE_FAILURES: AtomicU64 = AtomicU64::new(0);

/// How often the database has told this process that its disk is full, failing or read-only.
pub fn storage_failures() -> u64 {
    STORAGE_FAILURES.load(Ordering::Relaxed)
}

/// Maps a driver error to ours. Keeps only the server's main message, since its detail can quote a row's values.
pub fn database_error(error: sqlx::Error) -> Error {
    match error {
        sqlx::Error::Database(cause) => {
            if is_among(&*cause, &SQLITE_STORAGE_FAILURES, &POSTGRES_STORAGE_FAILURES) {
                STORAGE_FAILURES.fetch_add(1, Ordering::Relaxed);
            }
            let code = if is_among(&*cause, &SQLITE_REJECTIONS, &POSTGRES_REJECTIONS) {
                Code::Internal
            } else {
                Code::Unavailable
            };
            code.because(format!("the database refused: {}{}", cause.message(), pooler_advice(cause.message())))
        }
        sqlx::Error::ColumnDecode { .. } | sqlx::Error::RowNotFound => {
            Code::Corrupt.because(format!("the database does not hold what it should: {error}"))
        }
        other => Code::Unavailable.because(format!("the database cannot be reached: {other}")),
    }
}

/// A pooler in transaction mode hands a session's prepared statements to other clients, and loses them for their own.
pub fn pooler_advice(message: &str) -> &'static str {
    match message.contains("prepared statement") {
        true => "; if the address leads to a pooler in transaction mode, add `pgbouncer=true` to it",
        false => "",
    }
}

fn is_among(cause: &dyn DatabaseError, sqlite: &[u32], postgres: &[&str]) -> bool {
    let code = cause.code().unwrap_or_default();
    match cause.try_downcast_ref::<PgDatabaseError>() {
        Some(_) => postgres.iter().any(|class| code.starts_with(class)),
        None => code.parse().is_ok_and(|code: u32| sqlite.contains(&(code & 0xFF))),
    }
}
