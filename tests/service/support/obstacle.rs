//! A lock in PostgreSQL that a test holds, to stop the service at a known place.

use std::time::Instant;

use sqlx::{AnyConnection, AssertSqlSafe, Connection, Executor, Row};
use tokio::runtime::{Builder, Runtime};

use super::server::PATIENCE;

/// Dropping it lets go.
pub struct Obstacle {
    _holder: AnyConnection,
    runtime: Runtime,
    url: String,
}

impl Obstacle {
    pub fn new(url: &str, locking_statement: &str) -> Self {
        let runtime = Builder::new_current_thread().enable_all().build().unwrap();
        let mut holder = runtime.block_on(AnyConnection::connect(url)).unwrap();
        runtime.block_on(holder.execute(AssertSqlSafe(format!("BEGIN; {locking_statement}")))).unwrap();
        Self { _holder: holder, runtime, url: url.into() }
    }

    /// How many connections to this database wait for a lock.
    pub fn waiters(&self) -> i64 {
        let count =
            "SELECT COUNT(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'";
        self.runtime
            .block_on(async { AnyConnection::connect(&self.url).await.unwrap().fetch_one(count).await.unwrap().get(0) })
    }

    pub fn await_waiters(&self, count: i64) {
        let deadline = Instant::now() + PATIENCE;
        while self.waiters() < count {
            assert!(Instant::now() < deadline, "nothing came as far as the lock");
        }
    }
}
