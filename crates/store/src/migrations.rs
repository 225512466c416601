//! The files of `migrations/`, built into the binary. sqlx's `migrate!` would compile both drivers a second time.

use recuse_core::error::{Code, Result};
use sqlx::migrate::{MigrateError, Migration, MigrationType, Migrator};
use sqlx::{AnyPool, SqlSafeStr};

struct Step {
    name: &'static str,
    postgres: &'static str,
    sqlite: &'static str,
}

macro_rules! step {
    ($name:literal) => {
        Step {
            name: $name,
            postgres: include_str!(concat!("../../../migrations/postgres/", $name, ".sql")),
            sqlite: include_str!(concat!("../../../migrations/sqlite/", $name, ".sql")),
        }
    };
}

/// In order: a step's version is its position, from 1.
const STEPS: &[Step] = &[step!("0001_schema"), step!("0002_secrets"), step!("0003_feedback")];

pub async fn migrate(pool: &AnyPool, postgres: bool) -> Result<()> {
    let migration = |(version, step): (i64, &Step)| {
        let description = step.name.split_once('_').map_or(step.name, |(_, description)| description);
        let sql = if postgres { step.postgres } else { step.sqlite };
        Migration::new(version, description.into(), MigrationType::Simple, sql.into_sql_str(), false)
    };
    let migrator = Migrator::with_migrations((1..).zip(STEPS).map(migration).collect());
    migrator.run(pool).await.map_err(|cause| match cause {
        MigrateError::VersionMissing(version) => Code::Corrupt.because(format!(
            "the database has schema version {version}, which a newer release of recuse wrote; upgrade recuse"
        )),
        other => Code::Unavailable.because(format!("cannot prepare the database: {other}")),
    })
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
