//! Empty databases for tests. The unit tests of `jobs` use this file too.

use std::path::Path;

use sqlx::{AnyConnection, AssertSqlSafe, Connection, Executor};

#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Sqlite,
    Postgres,
}

/// Returns the new database's URL.
pub async fn create(kind: Kind, folder: &Path) -> String {
    match kind {
        Kind::Sqlite => format!("sqlite://{}", folder.join("recuse.db").display()),
        Kind::Postgres => {
            let server = std::env::var("RECUSE_TEST_POSTGRES").expect("`make test` starts PostgreSQL and sets this");
            let name = format!("test_{}", uuid::Uuid::new_v4().simple());
            execute(&format!("{server}/postgres"), &format!("CREATE DATABASE {name}")).await;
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
