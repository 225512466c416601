//! The database's pools of connections, and the queues for them.

use std::sync::Arc;
use std::time::Duration;

use recuse_core::error::{Code, Result};
use sqlx::{Connection, Executor};
use tokio::sync::{Mutex, watch};
use tokio::time::timeout;

use crate::Counter;
use crate::access_keys::{AccessKey, access_keys_among};
use crate::db::address::Address;
use crate::db::columns::Columns;
use crate::db::dialect::{Lock, Schema};
use crate::db::errors::database_error;
use crate::db::event::Actor;
use crate::db::pool::Pool;
use crate::db::server::Server;
use crate::db::transaction::ReadTransaction;
use crate::db::watchdog::STATEMENT_TIMEOUT;
use crate::db::write::{Commits, WriteTransaction};
use crate::direct_reader::DirectReader;
use crate::upgrade::{self, migrate};

/// Enough for the reads of one replica, and few enough for many replicas to share a server.
const POOL_SIZE: u32 = 7;
const SCRUB_ATTEMPTS: u32 = 20;
const SCRUB_PAUSE: Duration = Duration::from_millis(400);
const CLOSE_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub struct Store {
    pool: Arc<Pool>,
    /// One connection that only [`Self::write`] uses, so that an objection never waits for a read or an edit to end.
    reserved: Arc<Pool>,
    turns: Turns,
    commits: watch::Sender<Commits>,
}

/// Writers queue here rather than in the database, where each would hold a connection that readers need.
#[derive(Clone, Default)]
struct Turns {
    relist: Arc<Mutex<()>>,
    edit: Arc<Mutex<()>>,
    write: Arc<Mutex<()>>,
}

impl Store {
    /// Connects, and brings the schema up to date. `url` is in one of libpq's forms, or the path of a SQLite file.
    pub async fn open(url: &str, schema: Option<Schema>) -> Result<Self> {
        let server = Arc::new(Server::at(Address::parse(url, schema)?)?);
        // On a connection of its own: a SQLite connection that has seen the old tables would name its columns after them.
        migrate(server.connect().await?, &server.dialect).await?;
        let store = Self {
            pool: Pool::new(server.clone(), POOL_SIZE),
            reserved: Pool::new(server, 1),
            turns: Turns::default(),
            commits: watch::Sender::default(),
        };
        if upgrade::is_due(&mut store.read().await?).await? {
            upgrade::convert(store.edit(&Actor::service()).await?).await?;
            // A converted model no longer holds the vectors of deleted users.
            store.scrub().await?;
        }
        Ok(store)
    }

    fn server(&self) -> &Arc<Server> {
        &self.pool.server
    }

    /// Truncates SQLite's write-ahead log, which still has the pages that held what was just deleted.
    ///
    /// A checkpoint blocks writers while it waits for readers, so this makes short tries, and gives up on a long read.
    pub async fn scrub(&self) -> Result<()> {
        self.checkpoint(SCRUB_ATTEMPTS).await
    }

    async fn checkpoint(&self, attempts: u32) -> Result<()> {
        if !self.server().dialect.is_sqlite() {
            return Ok(());
        }
        let mut connection = self.server().connect().await?;
        connection.execute("PRAGMA busy_timeout = 100").await.map_err(database_error)?;
        for attempt in 1..=attempts {
            let outcome = connection.fetch_one("PRAGMA wal_checkpoint(TRUNCATE)").await.map_err(database_error)?;
            let was_busy = outcome.field::<i64>(0)? != 0;
            if !was_busy || attempt == attempts {
                break;
            }
            tokio::time::sleep(SCRUB_PAUSE).await;
        }
        connection.close().await.map_err(database_error)
    }

    /// Rewrites SQLite's file if personal data was deleted since the last time. All writes wait for it.
    pub async fn vacuum(&self) -> Result<()> {
        if !self.server().dialect.is_sqlite() {
            return Ok(());
        }
        let marks = self.read().await?.counter(Counter::Unvacuumed).await?;
        if marks == 0 {
            return Ok(());
        }
        let mut connection = self.server().connect().await?;
        connection.execute("VACUUM").await.map_err(database_error)?;
        connection.close().await.map_err(database_error)?;

        let mut write = self.write(&Actor::service()).await?;
        let later_marks = write.counter(Counter::Unvacuumed).await? - marks;
        write.set_counter(Counter::Unvacuumed, later_marks.max(0)).await?;
        write.commit().await?;
        self.scrub().await
    }

    /// A store with a dedicated connection, so that its reads never wait for the shared pool.
    pub fn apart(&self) -> Self {
        Self { pool: Pool::new(self.server().clone(), 1), ..self.clone() }
    }

    pub fn direct_reader(&self) -> DirectReader {
        DirectReader::new(self.server().clone())
    }

    pub async fn read(&self) -> Result<ReadTransaction> {
        Box::pin(ReadTransaction::begin(&self.pool, &self.server().dialect.begin_read())).await
    }

    /// Begins a write of requests, jobs, models or modules. Only on SQLite does it wait for the edit under way.
    pub async fn write(&self, actor: &Actor) -> Result<WriteTransaction> {
        self.begin(actor, Some(Lock::Revision)).await
    }

    /// Begins a write of users, items or labels. It gets its revision only as it commits.
    pub async fn edit(&self, actor: &Actor) -> Result<WriteTransaction> {
        self.begin(actor, Some(Lock::Data)).await
    }

    /// Begins a transaction that only adds clicks. On PostgreSQL it waits for no edit, and makes no other write wait.
    /// Also returns the named keys, with the revoked ones.
    pub async fn take_clicks(&self) -> Result<(WriteTransaction, Vec<AccessKey>)> {
        let write = self.begin(&Actor::service(), Some(Lock::Clicks)).await?;
        let keys = access_keys_among(&write.first_rows)?;
        Ok((write, keys))
    }

    /// Begins a change to the users of synced requests. It waits for the sync under way, and holds up no other write.
    pub async fn relist(&self, actor: &Actor) -> Result<WriteTransaction> {
        self.begin(actor, Some(Lock::Lists)).await
    }

    /// Begins a write that on PostgreSQL holds no lock until it takes one, for bulk data that nobody sees yet.
    pub async fn stage(&self, actor: &Actor) -> Result<WriteTransaction> {
        self.begin(actor, None).await
    }

    async fn begin(&self, actor: &Actor, lock: Option<Lock>) -> Result<WriteTransaction> {
        let Turns { relist, edit, write } = &self.turns;
        let (pool, queues) = match lock {
            Some(Lock::Revision) => (self.reserved.clone(), vec![write]),
            _ if self.server().dialect.is_sqlite() => (self.pool.clone(), vec![edit, write]),
            Some(Lock::Lists) => (self.pool.clone(), vec![relist]),
            Some(Lock::Data) => (self.pool.clone(), vec![edit]),
            Some(Lock::Clicks) | None => (self.pool.clone(), Vec::new()),
        };
        let mut turns = Vec::new();
        for queue in queues {
            let late = |_| Code::Unavailable.because(format!("the database was busy for {STATEMENT_TIMEOUT:?}"));
            turns.push(timeout(STATEMENT_TIMEOUT, queue.clone().lock_owned()).await.map_err(late)?);
        }

        // A connection goes on waiting for its lock when the caller hangs up, so the turn must not pass on until then.
        let actor = actor.clone();
        let commits = self.commits.clone();
        let waiting = tokio::spawn(async move {
            let dialect = &pool.server.dialect;
            let statement = if lock == Some(Lock::Clicks) { dialect.begin_clicks() } else { dialect.begin_write() };
            let read = ReadTransaction::begin(&pool, &statement).await?;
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
            self.pool.close().await;
            // If it fails, the log stays beside the file, and nothing is lost.
            let _ = self.checkpoint(1).await;
        };
        let _ = timeout(CLOSE_TIMEOUT, close).await;
    }
}
