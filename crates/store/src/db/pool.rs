//! Connections that are lent for one transaction each.
//!
//! sqlx's own pool pings a returned connection without a timeout, so a silent one keeps its place for good. Here
//! `BEGIN` is the only test of a connection, and every wait has an end.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use recuse_core::error::{Code, Result};
use sqlx::any::AnyRow;
use sqlx::{AnyConnection, AssertSqlSafe, Connection, Executor};
use tokio::runtime::Handle;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use super::columns::Columns;
use super::errors::database_error;
use super::server::{Server, on_standby};
use super::watchdog::Watchdog;

const FREE_CONNECTION_TIMEOUT: Duration = Duration::from_secs(10);
/// An idle connection to PostgreSQL that takes longer to begin a transaction is replaced.
const IDLE_BEGIN_TIMEOUT: Duration = Duration::from_secs(3);

/// A connection in a transaction, and the rows of the statement that began it.
type Begun = (AnyConnection, Vec<AnyRow>);

pub struct Pool {
    pub server: Arc<Server>,
    size: u32,
    places: Arc<Semaphore>,
    idle: Mutex<Vec<AnyConnection>>,
    runtime: Handle,
}

/// An open transaction. Dropping it rolls it back.
pub struct Session(Option<Loan>);

pub struct Loan {
    pub connection: AnyConnection,
    pub watchdog: Watchdog,
    pool: Arc<Pool>,
    _place: OwnedSemaphorePermit,
}

impl Pool {
    pub fn new(server: Arc<Server>, size: u32) -> Arc<Self> {
        let places = Arc::new(Semaphore::new(size as usize));
        Arc::new(Self { server, size, places, idle: Mutex::default(), runtime: Handle::current() })
    }

    /// Begins a transaction with `statement`, on an idle connection or else on a new one. Also returns the statement's rows.
    pub async fn begin(self: &Arc<Self>, statement: &str) -> Result<(Session, Vec<AnyRow>)> {
        let place =
            timeout(FREE_CONNECTION_TIMEOUT, self.places.clone().acquire_owned()).await.ok().and_then(Result::ok);
        let place = place.ok_or_else(|| Code::Unavailable.because("all connections to the database are in use"))?;
        let watchdog = Watchdog::new(self.server.clone());
        let (connection, rows) = match self.server.dialect.is_sqlite() {
            true => self.begin_on_sqlite(statement).await?,
            false => {
                let check = format!("SELECT {}, {}", self.server.dialect.is_standby(), watchdog.marking());
                self.begin_on_postgres(&format!("{statement}; {check}")).await?
            }
        };
        Ok((Session(Some(Loan { connection, watchdog, pool: self.clone(), _place: place })), rows))
    }

    async fn begin_on_sqlite(&self, statement: &str) -> Result<Begun> {
        let mut connection = match self.with_idle(Vec::pop) {
            Some(connection) => connection,
            None => self.server.connect().await?,
        };
        let rows = connection.fetch_all(AssertSqlSafe(statement)).await.map_err(database_error)?;
        Ok((connection, rows))
    }

    async fn begin_on_postgres(&self, statements: &str) -> Result<Begun> {
        if let Some(idle) = self.with_idle(Vec::pop) {
            match begin_on_primary(idle, statements, IDLE_BEGIN_TIMEOUT).await {
                Ok(begun) => return Ok(begun),
                // The others lead to the same place.
                Err(_) => self.with_idle(Vec::clear),
            }
        }
        begin_on_primary(self.server.connect().await?, statements, self.server.connect_timeout).await
    }

    fn with_idle<T>(&self, change: impl FnOnce(&mut Vec<AnyConnection>) -> T) -> T {
        change(&mut self.idle.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Waits for the transactions under way, and closes the connections.
    pub async fn close(&self) {
        let _all = self.places.acquire_many(self.size).await;
        for connection in self.with_idle(std::mem::take) {
            // It is dropped either way.
            let _ = connection.close().await;
        }
    }
}

async fn begin_on_primary(mut connection: AnyConnection, statements: &str, patience: Duration) -> Result<Begun> {
    let late = |_| Code::Unavailable.because("the database did not answer in time");
    let rows = timeout(patience, connection.fetch_all(AssertSqlSafe(statements))).await.map_err(late)?;
    let mut rows = rows.map_err(database_error)?;
    match rows.pop().map(|row| row.field::<i64>(0)) {
        Some(Ok(0)) => Ok((connection, rows)),
        _ => Err(on_standby()),
    }
}

impl Session {
    pub fn loan(&mut self) -> &mut Loan {
        self.0.as_mut().expect("only the end of a session takes its loan")
    }

    pub async fn commit(mut self) -> Result<()> {
        self.loan().run("COMMIT").await?;
        self.0.take().into_iter().for_each(Loan::give_back);
        Ok(())
    }
}

impl Loan {
    async fn run(&mut self, statement: &'static str) -> Result<()> {
        self.watchdog.wait(self.connection.execute(statement)).await.map(drop)
    }

    fn give_back(self) {
        self.pool.with_idle(|idle| idle.push(self.connection));
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let Some(mut loan) = self.0.take() else { return };
        loan.pool.runtime.clone().spawn(async move {
            if loan.run("ROLLBACK").await.is_ok() {
                loan.give_back();
            }
        });
    }
}
