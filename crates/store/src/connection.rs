use std::sync::Arc;
use std::time::Duration;

use recuse_core::error::{Code, Result};
use sqlx::any::AnyPoolOptions;
use sqlx::{AnyPool, Executor};
use tokio::sync::{Mutex, watch};

use crate::event_kinds::Actor;
use crate::migrations::migrate;
use crate::revision::RevisionReader;
use crate::transaction::{Commits, ReadTransaction, WriteTransaction, in_time};

/// A writer waits a minute for another process before it gives up. What is deleted is overwritten.
const SQLITE_SETUP: &str =
    "PRAGMA busy_timeout = 60000; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON";
/// The server ends the transaction of a process that froze or was cut off, which would hold the write lock for good.
const POSTGRES_SETUP: &str = "SET client_min_messages = warning; SET idle_in_transaction_session_timeout = '60s'";
/// Enough for the reads of one replica, and few enough for many replicas to share a server.
const POOL_SIZE: u32 = 8;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub struct Store {
    pool: AnyPool,
    postgres: bool,
    /// Writers queue here rather than in the database, where each would hold a connection that readers need.
    turn: Arc<Mutex<()>>,
    commits: watch::Sender<Commits>,
}

impl Store {
    /// Connects, and brings the schema up to date. A `url` without a scheme is the path of a SQLite file.
    pub async fn open(url: &str) -> Result<Self> {
        sqlx::any::install_default_drivers();
        let postgres = url.starts_with("postgres://") || url.starts_with("postgresql://");
        let url = if postgres { url.to_owned() } else { sqlite_url(url)? };
        let pool = AnyPoolOptions::new()
            .max_connections(POOL_SIZE)
            .acquire_timeout(CONNECT_TIMEOUT)
            .after_connect(move |connection, _| {
                let setup = if postgres { POSTGRES_SETUP } else { SQLITE_SETUP };
                Box::pin(async move { connection.execute(setup).await.map(drop) })
            })
            .connect(&url)
            .await
            .map_err(|cause| match cause {
                sqlx::Error::PoolTimedOut => "no server answered at that address".to_owned(),
                other => other.to_string(),
            })
            .map_err(|cause| Code::Unavailable.because(format!("cannot open the database: {cause}")))?;
        migrate(&pool, postgres).await?;
        Ok(Self { pool, postgres, turn: Arc::default(), commits: watch::Sender::default() })
    }

    /// The same database through one connection of its own, for which nothing else can make it wait.
    pub fn apart(&self) -> Self {
        let pool =
            self.pool.options().clone().max_connections(1).connect_lazy_with((*self.pool.connect_options()).clone());
        Self { pool, ..self.clone() }
    }

    pub fn revision_reader(&self) -> RevisionReader {
        RevisionReader { options: (*self.pool.connect_options()).clone(), connection: None }
    }

    pub async fn read(&self) -> Result<ReadTransaction> {
        let begin = if self.postgres { "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY" } else { "BEGIN" };
        Ok(ReadTransaction(in_time(self.pool.begin_with(begin)).await?))
    }

    pub async fn write(&self, actor: &Actor) -> Result<WriteTransaction> {
        let turn = in_time(async { Ok(self.turn.clone().lock_owned().await) }).await?;
        // Each statement must see what committed while this writer waited for the lock.
        let begin = if self.postgres { "BEGIN ISOLATION LEVEL READ COMMITTED" } else { "BEGIN IMMEDIATE" };
        WriteTransaction::lock(
            ReadTransaction(in_time(self.pool.begin_with(begin)).await?),
            actor.clone(),
            turn,
            self.commits.clone(),
        )
        .await
    }

    /// Signals this process's commits. Those of other processes must be polled for.
    pub fn commits(&self) -> watch::Receiver<Commits> {
        self.commits.subscribe()
    }

    /// Lets SQLite fold its log into the main file, so that the file alone is the database.
    pub async fn close(&self) {
        let close = async {
            if !self.postgres {
                // If it fails, the log stays beside the file, and nothing is lost.
                let _ = self.pool.execute("PRAGMA wal_checkpoint(PASSIVE)").await;
            }
            self.pool.close().await;
        };
        let _ = tokio::time::timeout(CONNECT_TIMEOUT, close).await;
    }
}

fn sqlite_url(url: &str) -> Result<String> {
    let url = match url.split_once("://") {
        _ if url.is_empty() => {
            return Err(Code::InvalidParameter.because("the database URL is empty; set it or unset it"));
        }
        _ if url.starts_with("sqlite:") => url.to_owned(),
        None => format!("sqlite:{}", url.replace('%', "%25").replace('?', "%3F").replace('#', "%23")),
        Some((scheme, _)) => {
            let valid = "use postgres://..., sqlite://... or the path of a SQLite file";
            return Err(Code::InvalidParameter.because(format!("the database URL starts with {scheme}://; {valid}")));
        }
    };
    Ok(if url.contains('?') { url } else { format!("{url}?mode=rwc") })
}
