//! The differences between PostgreSQL and SQLite.

use std::str::FromStr;

use recuse_core::error::{Code, Error, Result};

/// The server ends the transaction of a process that froze or was cut off, which would hold a lock for good.
const POSTGRES_WRITE_SETUP: &str = "SET LOCAL idle_in_transaction_session_timeout = '60s'";
const PGBOUNCER: &str = "pgbouncer=true";

/// The name of a PostgreSQL schema, which needs no escaping.
#[derive(Clone, Debug)]
pub struct Schema(String);

impl FromStr for Schema {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let is_plain = name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'));
        match is_plain && (1..=63).contains(&name.len()) {
            true => Ok(Self(name.into())),
            false => Err(Code::InvalidParameter.because("a schema's name is 1 to 63 of a to z, 0 to 9 and _")),
        }
    }
}

/// The kind of database. No setting is made for a whole session, since a pooler may switch it per transaction.
#[derive(Debug)]
pub(crate) enum Dialect {
    Sqlite,
    Postgres { schema: Option<Schema>, pooled: bool },
}

#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Lock {
    /// Users, items and labels. It may be held for long.
    Data,
    /// Everything else, and the next revision's number. It is held briefly.
    Revision,
}

impl Dialect {
    /// Parses `url` into a dialect and the driver's URL. A `url` without a scheme is the path of a SQLite file.
    pub fn of(url: &str, schema: Option<Schema>) -> Result<(Self, String)> {
        if url.starts_with("postgres://") || url.starts_with("postgresql://") {
            let dialect = Self::Postgres { schema, pooled: url.contains(PGBOUNCER) };
            Ok((dialect, url.replace(PGBOUNCER, "statement-cache-capacity=0")))
        } else if schema.is_some() {
            Err(Code::InvalidParameter.because("--schema needs a PostgreSQL database"))
        } else {
            Ok((Self::Sqlite, sqlite_url(url)?))
        }
    }

    pub fn is_sqlite(&self) -> bool {
        matches!(self, Self::Sqlite)
    }

    /// Whether a prepared statement outlives its transaction.
    pub fn keeps_statements(&self) -> bool {
        !matches!(self, Self::Postgres { pooled: true, .. })
    }

    /// Rows per batch. SQLite gets fewer: it looks `$n` up by name, at a cost quadratic in their number.
    pub fn rows_per_statement(&self) -> usize {
        if self.is_sqlite() { 100 } else { 500 }
    }

    /// SQL that tests a text column for membership in the JSON list `$1`, so one statement fits any list length.
    pub fn among_first_argument(&self) -> &'static str {
        match self {
            Self::Sqlite => "IN (SELECT value FROM json_each($1))",
            Self::Postgres { .. } => "= ANY (ARRAY (SELECT json_array_elements_text(CAST($1 AS json))))",
        }
    }

    pub fn schema(&self) -> Option<&str> {
        match self {
            Self::Postgres { schema: Some(Schema(name)), .. } => Some(name),
            _ => None,
        }
    }

    /// A table's name, for a statement outside a transaction.
    pub fn qualified(&self, table: &str) -> String {
        self.schema().map_or_else(|| table.into(), |schema| format!("\"{schema}\".{table}"))
    }

    /// Picks this database's `BEGIN` statement, and on PostgreSQL adds the schema's search path.
    pub fn begin(&self, sqlite: &str, postgres: &str) -> String {
        match self.schema() {
            _ if self.is_sqlite() => sqlite.into(),
            Some(schema) => format!("{postgres}; SET LOCAL search_path = \"{schema}\""),
            None => postgres.into(),
        }
    }

    pub fn begin_read(&self) -> String {
        self.begin("BEGIN", "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
    }

    /// `BEGIN` for a write. Read committed, so that statements see what committed while it waited for a lock.
    pub fn begin_write(&self) -> String {
        self.begin("BEGIN IMMEDIATE", &format!("BEGIN ISOLATION LEVEL READ COMMITTED; {POSTGRES_WRITE_SETUP}"))
    }
}

fn sqlite_url(url: &str) -> Result<String> {
    let url = match url.split_once("://") {
        _ if url.is_empty() => {
            return Err(Code::InvalidParameter.because("the database URL is empty; set it or unset it"));
        }
        _ if url.starts_with("sqlite:") => url.to_owned(),
        None => format!("sqlite:{}", url.replace('%', "%25").replace('?', "%3F").replace('#', "%23")),
        Some((scheme, _)) => {
            let valid = "use postgres://..., sqlite://... or the path of a SQLite file";
            return Err(Code::InvalidParameter.because(format!("the database URL starts with {scheme}://; {valid}")));
        }
    };
    Ok(if url.contains('?') { url } else { format!("{url}?mode=rwc") })
}
