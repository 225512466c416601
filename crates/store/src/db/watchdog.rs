//! Tells a slow statement from a connection that has gone silent, as after a failover or behind a broken proxy.
//!
//! Each transaction marks its session's `application_name`. While a statement takes long, a new connection asks
//! PostgreSQL what that session does. If it is gone, or waits for us while we wait for it, nothing will ever come.

use std::sync::Arc;
use std::time::Duration;

use recuse_core::error::{Code, Result};
use sqlx::{AssertSqlSafe, Connection, Executor};
use tokio::time::{sleep, timeout};
use uuid::Uuid;

use super::errors::database_error;
use super::server::Server;

/// The timeout of one statement, and so also of an edit that waits for another, such as an import.
pub const STATEMENT_TIMEOUT: Duration = Duration::from_secs(60);
/// Between two looks at a session, and the timeout of each.
const INTERVAL: Duration = Duration::from_secs(2);
/// One look may fall between the server's answer and its arrival.
const IDLE_LOOKS: usize = 2;

pub struct Watchdog {
    server: Arc<Server>,
    mark: u64,
    has_given_up: bool,
}

impl Watchdog {
    pub fn new(server: Arc<Server>) -> Self {
        Self { server, mark: Uuid::new_v4().as_u64_pair().1, has_given_up: false }
    }

    /// An expression that marks the session until its transaction ends. PostgreSQL keeps 63 characters of a name.
    pub fn marking(&self) -> String {
        let name = format!("left(current_setting('application_name'), 40) || ' {:016x}'", self.mark);
        format!("set_config('application_name', {name}, true)")
    }

    /// Awaits one step of a statement. Once it has given up on one, it refuses all.
    pub async fn wait<T>(&mut self, step: impl Future<Output = sqlx::Result<T>>) -> Result<T> {
        if !self.has_given_up {
            let cause = tokio::select! {
                biased;
                outcome = step => return outcome.map_err(database_error),
                cause = async { Box::pin(self.give_up()).await } => cause,
            };
            self.has_given_up = true;
            // The session would otherwise keep its locks from everyone.
            self.find("pg_terminate_backend(pid)").await;
            return Err(Code::Unavailable.because(cause));
        }
        Err(Code::Unavailable.because("the connection to the database was given up"))
    }

    /// Ends when it is time to give up, with the reason.
    async fn give_up(&self) -> String {
        match timeout(STATEMENT_TIMEOUT, self.silence()).await {
            Ok(()) => "the connection to the database has gone silent".into(),
            Err(_) => format!("the database did not answer within {STATEMENT_TIMEOUT:?}"),
        }
    }

    async fn silence(&self) {
        let mut idle_looks = 0;
        while idle_looks < IDLE_LOOKS {
            sleep(INTERVAL).await;
            match self.find("wait_event_type IS DISTINCT FROM 'Client'").await {
                Some(true) => idle_looks = 0,
                Some(false) => idle_looks += 1,
                None => {}
            }
        }
    }

    /// Whether the marked session exists and `condition` holds for it. `None` if the server cannot be asked.
    async fn find(&self, condition: &str) -> Option<bool> {
        if self.server.dialect.is_sqlite() {
            return None;
        }
        // Only CASE fixes the order in which conditions are evaluated.
        let text = format!(
            "SELECT 1 FROM pg_stat_activity WHERE CASE WHEN right(application_name, 16) = '{:016x}' THEN {condition} END",
            self.mark
        );
        let ask = async {
            let _turn = self.server.watchdog_turn.lock().await;
            let mut connection = self.server.connect().await.ok()?;
            let rows = connection.fetch_all(AssertSqlSafe(text)).await.ok()?;
            connection.close().await.ok()?;
            Some(!rows.is_empty())
        };
        timeout(INTERVAL, Box::pin(ask)).await.ok()?
    }
}
