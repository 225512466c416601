//! The database, as something to connect to.

use std::io::ErrorKind;
use std::time::Duration;

use recuse_core::error::{Code, Error, Result};
use sqlx::any::AnyConnectOptions;
use sqlx::{AnyConnection, ConnectOptions, Executor};
use tokio::sync::Mutex;
use tokio::time::{sleep, timeout};

use super::address::Address;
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
    options: AnyConnectOptions,
}

impl Server {
    pub fn at(Address { dialect, url, connect_timeout }: Address) -> Result<Self> {
        sqlx::any::install_default_drivers();
        let options = url.parse().map_err(unreachable)?;
        Ok(Self { dialect, connect_timeout, watchdog_turn: Mutex::default(), options })
    }

    /// A new connection, for which the host's name is resolved again. It waits for a server that is restarting.
    pub async fn connect(&self) -> Result<AnyConnection> {
        let connect = async {
            loop {
                match self.options.connect().await {
                    Err(cause) if is_passing(&cause) => sleep(RETRY_PAUSE).await,
                    outcome => return outcome,
                }
            }
        };
        let late = |_| unreachable("no server answered at that address");
        let mut connection = timeout(self.connect_timeout, connect).await.map_err(late)?.map_err(unreachable)?;
        if self.dialect.is_sqlite() {
            connection.execute(SQLITE_SETUP).await.map_err(unreachable)?;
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
