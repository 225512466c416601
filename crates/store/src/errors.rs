//! Tells a database that is out of reach, which is worth another try, from a statement that can never succeed.

use recuse_core::error::{Code, Error};
use sqlx::error::DatabaseError;
use sqlx::postgres::PgDatabaseError;

/// SQLite's primary result codes TOOBIG, CONSTRAINT and MISMATCH. An extended code has one in its low byte.
const SQLITE_REJECTIONS: [u32; 3] = [18, 19, 20];
/// The SQLSTATE classes of data exceptions and of constraint violations.
const POSTGRES_REJECTIONS: [&str; 2] = ["22", "23"];

/// Only the server's main message is kept: its detail can quote the values of a row.
pub fn database_error(error: sqlx::Error) -> Error {
    match error {
        sqlx::Error::Database(cause) => {
            let code = if rejects_the_values(&*cause) { Code::Internal } else { Code::Unavailable };
            code.because(format!("the database refused: {}", cause.message()))
        }
        sqlx::Error::ColumnDecode { .. } | sqlx::Error::RowNotFound => {
            Code::Corrupt.because(format!("the database does not hold what it should: {error}"))
        }
        other => Code::Unavailable.because(format!("the database cannot be reached: {other}")),
    }
}

fn rejects_the_values(cause: &dyn DatabaseError) -> bool {
    let code = cause.code().unwrap_or_default();
    match cause.try_downcast_ref::<PgDatabaseError>() {
        Some(_) => POSTGRES_REJECTIONS.iter().any(|class| code.starts_with(class)),
        None => code.parse().is_ok_and(|code: u32| SQLITE_REJECTIONS.contains(&(code & 0xFF))),
    }
}
