//! The database, as something to connect to.

use std::io::ErrorKind;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use recuse_core::error::{Code, Error, Result};
use sqlx::any::AnyConnectOptions;
use sqlx::{AnyConnection, AssertSqlSafe, ConnectOptions, Executor};
use tokio::sync::Mutex;
use tokio::time::{sleep, timeout};

use super::address::Address;
use super::columns::Columns;
use super::dialect::Dialect;

/// Writers wait up to a minute for another process, and deleted content is overwritten.
const SQLITE_SETUP: &str =
    "PRAGMA busy_timeout = 60000; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON";
const RETRY_PAUSE: Duration = Duration::from_millis(200);

pub struct Server {
    pub dialect: Dialect,
    pub connect_timeout: Duration,
    /// Watchdogs take turns, so that they need one connection between them.
    pub watchdog_turn: Mutex<()>,
    hosts: Vec<AnyConnectOptions>,
    /// The place of the host that answered last. It is tried first, so that a dead host delays only one connection.
    last_host: AtomicUsize,
}

impl Server {
    pub fn at(Address { dialect, urls, connect_timeout }: Address) -> Result<Self> {
        sqlx::any::install_default_drivers();
        let hosts = urls.iter().map(|url| url.parse().map_err(unreachable)).collect::<Result<_>>()?;
        Ok(Self { dialect, connect_timeout, watchdog_turn: Mutex::default(), hosts, last_host: 0.into() })
    }

    /// A new connection, for which the host's name is resolved again. Of several hosts it takes the primary.
    pub async fn connect(&self) -> Result<AnyConnection> {
        let first = self.last_host.load(Ordering::Relaxed);
        let mut failures = Vec::new();
        for place in (first..self.hosts.len()).chain(0..first) {
            let attempt = timeout(self.connect_timeout, self.connect_to(&self.hosts[place])).await;
            match attempt.unwrap_or_else(|_| Err("no server answered at that address".into())) {
                Ok(connection) => {
                    self.last_host.store(place, Ordering::Relaxed);
                    return Ok(connection);
                }
                Err(cause) if self.hosts.len() == 1 => failures.push(cause),
                Err(cause) => failures.push(format!("host {}: {cause}", place + 1)),
            }
        }
        Err(unreachable(failures.join("; ")))
    }

    /// It waits for a server that is restarting, unless there is another to try.
    async fn connect_to(&self, host: &AnyConnectOptions) -> Result<AnyConnection, String> {
        let is_one_of_several = self.hosts.len() > 1;
        let mut connection = loop {
            match host.connect().await {
                Err(cause) if is_passing(&cause) && !is_one_of_several => sleep(RETRY_PAUSE).await,
                outcome => break outcome.map_err(|cause| cause.to_string())?,
            }
        };
        if self.dialect.is_sqlite() {
            connection.execute(SQLITE_SETUP).await.map_err(|cause| cause.to_string())?;
        } else if is_one_of_several {
            let question = AssertSqlSafe(format!("SELECT {}", self.dialect.is_standby()));
            let answer = connection.fetch_one(question).await.map_err(|cause| cause.to_string())?;
            if answer.field::<i64>(0) != Ok(0) {
                return Err(on_standby().detail);
            }
        }
        Ok(connection)
    }
}

fn is_passing(cause: &sqlx::Error) -> bool {
    match cause {
        sqlx::Error::Io(cause) => cause.kind() == ErrorKind::ConnectionRefused,
        sqlx::Error::Database(cause) => cause.is_transient_in_connect_phase(),
        _ => false,
    }
}

fn unreachable(cause: impl ToString) -> Error {
    let cause = cause.to_string();
    let advice = match cause.contains("extra_float_digits") {
        true => "; add `ignore_startup_parameters = extra_float_digits` to pgbouncer.ini",
        false => "",
    };
    Code::Unavailable.because(format!("cannot open the database: {cause}{advice}"))
}

/// A standby may lag by any time, so what it says is in force may not be.
pub fn on_standby() -> Error {
    Code::Unavailable.because("the database is a standby; connect to the primary")
}
