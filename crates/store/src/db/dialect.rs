//! The differences between PostgreSQL and SQLite.

use std::str::FromStr;

use recuse_core::error::{Code, Error, Result};

/// How soon the server ends the transaction of a process that froze or was cut off, which would hold its locks for good.
pub(crate) const IDLE_TIMEOUT: &str = "60s";
/// The same under the locks for which every objection or every click waits.
pub(crate) const BRIEF_IDLE_TIMEOUT: &str = "10s";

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
#[derive(Clone, Debug)]
pub(crate) enum Dialect {
    Sqlite,
    Postgres { schema: Option<Schema>, pooled: bool },
}

/// In the order in which a transaction may wait for them.
#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Lock {
    /// The users on the requests that syncs filed. A sync holds it for long.
    Lists,
    /// Users, items and labels. It may be held for long.
    Data,
    /// The next click's number. It is held briefly.
    Clicks,
    /// Everything else, and the next revision's number. It is held briefly.
    Revision,
}

impl Dialect {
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
    pub fn among_first_argument(&self) -> String {
        self.among(self.elements_of_first_argument())
    }

    /// A query for the texts in the JSON list `$1`.
    pub fn elements_of_first_argument(&self) -> &'static str {
        match self {
            Self::Sqlite => "SELECT value FROM json_each($1)",
            Self::Postgres { .. } => "SELECT json_array_elements_text(CAST($1 AS json))",
        }
    }

    /// SQL that tests a column for membership in the rows of `select`. PostgreSQL takes an array to be short, and so
    /// uses the column's index.
    pub fn among(&self, select: &str) -> String {
        if self.is_sqlite() { format!("IN ({select})") } else { format!("= ANY (ARRAY ({select}))") }
    }

    /// SQL that is 1 on a standby, and otherwise 0.
    pub fn is_standby(&self) -> &'static str {
        if self.is_sqlite() { "0" } else { "CAST(CAST(pg_is_in_recovery() AS INT) AS BIGINT)" }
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

    /// `BEGIN` for adding clicks, with their lock. It selects the named keys, which saves their check a round trip.
    /// The statement that follows is planned once, and by the indexes however small the tables were then.
    pub fn begin_clicks(&self) -> String {
        let on_postgres = format!(
            "; SET LOCAL idle_in_transaction_session_timeout = '{BRIEF_IDLE_TIMEOUT}'; SET LOCAL enable_seqscan = off;
            SET LOCAL plan_cache_mode = force_generic_plan; SELECT FROM locks WHERE name = '{}' FOR UPDATE",
            Lock::Clicks
        );
        self.begin_write() + "; SELECT * FROM access_keys" + if self.is_sqlite() { "" } else { &on_postgres }
    }

    /// `BEGIN` for a write. Read committed, so that statements see what committed while it waited for a lock.
    pub fn begin_write(&self) -> String {
        self.begin("BEGIN IMMEDIATE", "BEGIN ISOLATION LEVEL READ COMMITTED")
    }
}
