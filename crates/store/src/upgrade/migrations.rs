//! The files of `migrations/`, built into the binary. sqlx's `migrate!` would compile both drivers a second time.

use recuse_core::error::{Code, Result};
use sqlx::migrate::{MigrateError, Migration, MigrationType, Migrator};
use sqlx::{AnyConnection, AssertSqlSafe, Connection, Executor, SqlSafeStr};

use crate::db::columns::Columns;
use crate::db::dialect::Dialect;
use crate::db::errors::{database_error, pooler_advice};

struct Step {
    name: &'static str,
    postgres: &'static str,
    sqlite: &'static str,
}

macro_rules! step {
    ($name:literal) => {
        Step {
            name: $name,
            postgres: include_str!(concat!("../../../../migrations/postgres/", $name, ".sql")),
            sqlite: include_str!(concat!("../../../../migrations/sqlite/", $name, ".sql")),
        }
    };
}

/// In order: a step's version is its position, from 1.
const STEPS: &[Step] = &[
    step!("0001_schema"),
    step!("0002_secrets"),
    step!("0003_feedback"),
    step!("0004_revisions"),
    step!("0005_users_on_demand"),
    step!("0006_evidence"),
    step!("0007_converted_models"),
    step!("0008_no_decoys"),
    step!("0009_audits"),
    step!("0010_seals"),
    step!("0011_rights"),
    step!("0012_shop"),
    step!("0013_erasers"),
    step!("0014_people"),
    step!("0015_rollouts"),
    step!("0016_restores"),
];

/// Any number that no other program uses for an advisory lock.
const MIGRATION_LOCK: i64 = 0x7265_6375_7365;

/// Runs pending migrations. An up-to-date database is only read, so the serving role needs no right to create.
pub async fn migrate(mut connection: AnyConnection, dialect: &Dialect) -> Result<()> {
    let newest = format!("SELECT MAX(version) FROM {}", dialect.qualified("_sqlx_migrations"));
    // If that fails, the table is missing, or the migration will say what is wrong.
    let rows = connection.fetch_all(AssertSqlSafe(newest)).await.unwrap_or_default();
    if rows.first().and_then(|row| row.field::<i64>(0).ok()) == Some(STEPS.len() as i64) {
        return connection.close().await.map_err(database_error);
    }
    run_steps(connection, dialect).await.map_err(|cause| match cause {
        MigrateError::VersionMissing(version) => Code::Corrupt.because(format!(
            "the database has schema version {version}, which a newer release of recuse wrote; upgrade recuse"
        )),
        other => {
            Code::Unavailable.because(format!("cannot prepare the database: {other}{}", advice(&other.to_string())))
        }
    })
}

fn advice(cause: &str) -> &'static str {
    if cause.contains("already exists") && pooler_advice(cause).is_empty() {
        "; if another program uses this database, give recuse a --schema of its own"
    } else if cause.contains("read-only") {
        "; connect to the primary"
    } else if cause.contains("permission denied") || cause.contains("must be owner") {
        "; run `recuse migrate` as the role that owns the tables, and grant this one the use of them"
    } else {
        pooler_advice(cause)
    }
}

/// Migrates in one transaction, so that a failure leaves nothing behind and a pooler keeps to one session.
async fn run_steps(mut connection: AnyConnection, dialect: &Dialect) -> Result<(), MigrateError> {
    let migration = |(version, step): (i64, &Step)| {
        let description = step.name.split_once('_').map_or(step.name, |(_, description)| description);
        let sql = if dialect.is_sqlite() { step.sqlite } else { step.postgres };
        Migration::new(version, description.into(), MigrationType::Simple, sql.into_sql_str(), false)
    };
    let mut migrator = Migrator::with_migrations((1..).zip(STEPS).map(migration).collect());

    // Read committed, so that whoever waited for the lock sees the steps that its holder ran.
    let on_postgres = format!(
        "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL client_min_messages = warning; SELECT pg_advisory_xact_lock({MIGRATION_LOCK})"
    );
    let mut transaction = connection.begin_with(AssertSqlSafe(dialect.begin("BEGIN IMMEDIATE", &on_postgres))).await?;
    if !dialect.keeps_statements() {
        transaction.execute("DEALLOCATE ALL").await?;
    }
    if let Some(schema) = dialect.schema() {
        // `IF NOT EXISTS` would need the right to create one even where it is there.
        let exists = format!("SELECT 1 FROM pg_namespace WHERE nspname = '{schema}'");
        if transaction.fetch_optional(AssertSqlSafe(exists)).await?.is_none() {
            transaction.execute(AssertSqlSafe(format!("CREATE SCHEMA \"{schema}\""))).await?;
        }
    }
    migrator.set_locking(false).run_direct(None, &mut *transaction, false).await?;
    transaction.commit().await?;
    Ok(connection.close().await?)
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn every_file_is_a_step_at_the_position_of_its_number() {
        let expected = STEPS.iter().map(|step| format!("{}.sql", step.name)).collect_vec();
        for database in ["postgres", "sqlite"] {
            let folder = std::fs::read_dir(format!("{}/../../migrations/{database}", env!("CARGO_MANIFEST_DIR")));
            let found = folder.unwrap().map(|file| file.unwrap().file_name().into_string().unwrap());
            assert_eq!(found.sorted().collect_vec(), expected);
        }
        assert!((1..).zip(STEPS).all(|(version, step)| step.name.starts_with(&format!("{version:04}_"))));
    }
}
