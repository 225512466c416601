//! Databases for tests. The worker's unit tests use this file too.

use std::path::Path;

use sqlx::{AnyConnection, AssertSqlSafe, Connection, Executor};

#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Sqlite,
    Postgres,
}

/// Returns the URL of a new database: empty, or a copy of the one at `original`, which nobody is using.
pub async fn create(kind: Kind, folder: &Path, original: Option<&str>) -> String {
    match kind {
        Kind::Sqlite => {
            let path = folder.join("recuse.db");
            if let Some(original) = original {
                execute(original, &format!("VACUUM INTO '{}'", path.display())).await;
            }
            format!("sqlite://{}", path.display())
        }
        Kind::Postgres => {
            let server = std::env::var("RECUSE_TEST_POSTGRES").expect("`make test` starts PostgreSQL and sets this");
            let name = format!("test_{}", uuid::Uuid::new_v4().simple());
            let template = original.and_then(|url| url.rsplit('/').next()).unwrap_or("template0");
            execute(&format!("{server}/postgres"), &format!("CREATE DATABASE {name} TEMPLATE {template}")).await;
            format!("{server}/{name}")
        }
    }
}

pub async fn execute(url: &str, statement: &str) {
    sqlx::any::install_default_drivers();
    let mut connection = AnyConnection::connect(url).await.unwrap();
    connection.execute(AssertSqlSafe(statement)).await.unwrap();
    connection.close().await.unwrap();
}
