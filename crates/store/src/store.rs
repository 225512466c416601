//! The connections to the database, and the queues for them.

use std::sync::Arc;
use std::time::Duration;

use recuse_core::error::{Code, Error, Result};
use sqlx::any::AnyPoolOptions;
use sqlx::{AnyPool, Executor};
use tokio::sync::{Mutex, watch};

use crate::db::columns::Columns;
use crate::db::dialect::{Dialect, Lock, Schema};
use crate::db::event::Actor;
use crate::db::transaction::{ReadTransaction, in_time};
use crate::db::write::{Commits, WriteTransaction};
use crate::direct_reader::DirectReader;
use crate::upgrade::{self, migrate};

/// Writers wait up to a minute for another process, and deleted content is overwritten.
const SQLITE_SETUP: &str =
    "PRAGMA busy_timeout = 60000; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON";
/// Enough for the reads of one replica, and few enough for many replicas to share a server.
const POOL_SIZE: u32 = 7;
const SCRUB_ATTEMPTS: u32 = 20;
const SCRUB_PAUSE: Duration = Duration::from_millis(400);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub struct Store {
    pool: AnyPool,
    /// One connection that only [`Self::write`] uses, so that an objection never waits for a read or an edit to end.
    reserved: AnyPool,
    dialect: Arc<Dialect>,
    /// Writers queue here rather than in the database, where each would hold a connection that readers need.
    edit_turn: Arc<Mutex<()>>,
    write_turn: Arc<Mutex<()>>,
    commits: watch::Sender<Commits>,
}

impl Store {
    /// Connects, and brings the schema up to date. A `url` without a scheme is the path of a SQLite file.
    pub async fn open(url: &str, schema: Option<Schema>) -> Result<Self> {
        sqlx::any::install_default_drivers();
        let (dialect, url) = Dialect::of(url, schema)?;
        let mut options = AnyPoolOptions::new().max_connections(POOL_SIZE).acquire_timeout(CONNECT_TIMEOUT);
        if dialect.is_sqlite() {
            options = options.after_connect(|connection, _| {
                Box::pin(async move { connection.execute(SQLITE_SETUP).await.map(drop) })
            });
        }
        // A SQLite connection that has seen the old tables would name its columns after them.
        let pool = options.connect(&url).await.map_err(cannot_open)?;
        migrate(&pool, &dialect).await?;
        pool.close().await;
        let pool = pool.options().clone().connect_lazy_with((*pool.connect_options()).clone());

        let store = Self {
            reserved: single_connection(&pool),
            pool,
            dialect: dialect.into(),
            edit_turn: Arc::default(),
            write_turn: Arc::default(),
            commits: watch::Sender::default(),
        };
        if upgrade::is_due(&mut store.read().await?).await? {
            upgrade::convert(store.edit(&Actor::nobody()).await?).await?;
            // A converted model no longer holds the vectors of deleted users.
            store.scrub().await?;
        }
        Ok(store)
    }

    /// Truncates SQLite's write-ahead log, which still has the pages that held what was just deleted.
    ///
    /// A checkpoint blocks writers while it waits for readers, so this makes short tries, and gives up on a long read.
    pub async fn scrub(&self) -> Result<()> {
        if !self.dialect.is_sqlite() {
            return Ok(());
        }
        let mut connection = in_time(self.pool.acquire()).await?;
        connection.close_on_drop();
        in_time(connection.execute("PRAGMA busy_timeout = 100")).await?;
        for _ in 0..SCRUB_ATTEMPTS {
            let was_busy: i64 = in_time(connection.fetch_one("PRAGMA wal_checkpoint(TRUNCATE)")).await?.field(0)?;
            if was_busy == 0 {
                break;
            }
            tokio::time::sleep(SCRUB_PAUSE).await;
        }
        Ok(())
    }

    /// A store with a dedicated connection, so that its reads never wait for the shared pool.
    pub fn apart(&self) -> Self {
        Self { pool: single_connection(&self.pool), ..self.clone() }
    }

    pub fn direct_reader(&self) -> DirectReader {
        DirectReader::new((*self.pool.connect_options()).clone(), &self.dialect)
    }

    pub async fn read(&self) -> Result<ReadTransaction> {
        ReadTransaction::begin(&self.pool, &self.dialect, self.dialect.begin_read()).await
    }

    /// Begins a write of requests, jobs, models or modules. Only on SQLite does it wait for the edit under way.
    pub async fn write(&self, actor: &Actor) -> Result<WriteTransaction> {
        self.begin(actor, Some(Lock::Revision)).await
    }

    /// Begins a write of users, items or labels. It gets its revision only as it commits.
    pub async fn edit(&self, actor: &Actor) -> Result<WriteTransaction> {
        self.begin(actor, Some(Lock::Data)).await
    }

    /// Begins a write that on PostgreSQL holds no lock until it takes one, for bulk data that nobody sees yet.
    pub async fn stage(&self, actor: &Actor) -> Result<WriteTransaction> {
        self.begin(actor, None).await
    }

    async fn begin(&self, actor: &Actor, lock: Option<Lock>) -> Result<WriteTransaction> {
        let (pool, queues) = match lock {
            Some(Lock::Revision) => (self.reserved.clone(), vec![&self.write_turn]),
            _ if self.dialect.is_sqlite() => (self.pool.clone(), vec![&self.edit_turn, &self.write_turn]),
            Some(Lock::Data) => (self.pool.clone(), vec![&self.edit_turn]),
            None => (self.pool.clone(), Vec::new()),
        };
        let mut turns = Vec::new();
        for queue in queues {
            turns.push(in_time(async { Ok(queue.clone().lock_owned().await) }).await?);
        }

        // A connection goes on waiting for its lock when the caller hangs up, so the turn must not pass on until then.
        let dialect = self.dialect.clone();
        let actor = actor.clone();
        let commits = self.commits.clone();
        let waiting = tokio::spawn(async move {
            let read = ReadTransaction::begin(&pool, &dialect, dialect.begin_write()).await?;
            WriteTransaction::start(read, lock, actor, turns, commits).await
        });
        waiting.await.map_err(|cause| Code::Internal.because(format!("the write could not begin: {cause}")))?
    }

    /// Signals this process's commits. Those of other processes must be polled for.
    pub fn commits(&self) -> watch::Receiver<Commits> {
        self.commits.subscribe()
    }

    /// Lets SQLite fold its log into the main file, so that the file alone is the database.
    pub async fn close(&self) {
        let close = async {
            self.reserved.close().await;
            if self.dialect.is_sqlite() {
                // If it fails, the log stays beside the file, and nothing is lost.
                let _ = self.pool.execute("PRAGMA wal_checkpoint(PASSIVE)").await;
            }
            self.pool.close().await;
        };
        let _ = tokio::time::timeout(CONNECT_TIMEOUT, close).await;
    }
}

fn single_connection(pool: &AnyPool) -> AnyPool {
    pool.options().clone().max_connections(1).connect_lazy_with((*pool.connect_options()).clone())
}

fn cannot_open(cause: sqlx::Error) -> Error {
    let cause = match cause {
        sqlx::Error::PoolTimedOut => "no server answered at that address".to_owned(),
        other => other.to_string(),
    };
    let advice = match cause.contains("extra_float_digits") {
        true => "; add `ignore_startup_parameters = extra_float_digits` to pgbouncer.ini",
        false => "",
    };
    Code::Unavailable.because(format!("cannot open the database: {cause}{advice}"))
}
