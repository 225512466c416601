//! A transaction that changes the database: its locks, its events, and the revision that it becomes.

use std::collections::HashMap;
use std::ops::{Deref, DerefMut};

use chrono::{DateTime, Utc};
use recuse_core::error::{Code, Result};
use tokio::sync::{OwnedMutexGuard, watch};
use uuid::Uuid;

use super::columns::Columns;
use super::dialect::{BRIEF_IDLE_TIMEOUT, IDLE_TIMEOUT, Lock};
use super::event::{Actor, EventKind, Subject};
use super::pool::Loan;
use super::transaction::{Query, ReadTransaction};

/// What this process has committed so far.
#[derive(Clone, Copy, Default)]
pub struct Commits {
    /// How many commits queued a job. Only those concern a worker.
    pub with_jobs: u64,
}

pub(crate) type EarlyHashes = HashMap<(&'static str, [String; 2]), String>;

/// An id that needs no counter, which would act as a lock.
pub(crate) fn random_id() -> i64 {
    (Uuid::new_v4().as_u64_pair().0 >> 1).cast_signed()
}

/// A transaction that can write. Dropping it without a commit rolls it back.
pub struct WriteTransaction {
    read: ReadTransaction,
    pub(crate) actor: Actor,
    /// The revision that this transaction will commit as. Final only once it holds the revision lock.
    pub(crate) revision: i64,
    /// The revision that was next when this transaction took a lock on data.
    stamp: Option<i64>,
    /// The time in microseconds since 1970, by the database's clock.
    pub(crate) now: i64,
    pub(crate) holds_revision: bool,
    pub(crate) events: Vec<(EventKind, Subject)>,
    /// The hashes of large records that were taken before the revision lock, by their query and its arguments.
    pub(crate) early_hashes: EarlyHashes,
    /// What this transaction marks the users with whom it takes off requests.
    pub(crate) removal: i64,
    /// Whether this transaction changed users, histories or items.
    pub(crate) changed_data: bool,
    /// Whether this revision's row in `state` is written already.
    has_row: bool,
    pub(crate) queued_job: bool,
    commits: watch::Sender<Commits>,
    _turns: Vec<OwnedMutexGuard<()>>,
}

impl WriteTransaction {
    pub(crate) async fn start(
        read: ReadTransaction,
        lock: Option<Lock>,
        actor: Actor,
        turns: Vec<OwnedMutexGuard<()>>,
        commits: watch::Sender<Commits>,
    ) -> Result<Self> {
        let mut write = Self {
            read,
            actor,
            revision: 0,
            now: 0,
            stamp: None,
            holds_revision: false,
            events: Vec::new(),
            early_hashes: EarlyHashes::new(),
            removal: random_id(),
            changed_data: false,
            has_row: false,
            queued_job: false,
            commits,
            _turns: turns,
        };
        if lock == Some(Lock::Clicks) {
            // Its `BEGIN` has taken the lock, and it has no use for a revision.
            write.now = Utc::now().timestamp_micros();
        } else if write.dialect.is_sqlite() {
            write.revision = write.state().await?.revision + 1;
            write.now = write.clock().await?;
            write.holds_revision = true;
        } else if let Some(lock) = lock {
            write.lock(lock).await?;
        }
        Ok(write)
    }

    /// Takes `lock`, and reads the next revision and the time. A no-op on SQLite, where a write starts locked.
    async fn lock(&mut self, lock: Lock) -> Result<()> {
        if self.holds_revision {
            return Ok(());
        }
        self.one(sql!("SELECT name FROM locks WHERE name = $1 FOR UPDATE", lock.to_string())).await?;
        let text = concat!(
            "SELECT MAX(revision) + 1, ",
            postgres_clock!(),
            ", set_config('idle_in_transaction_session_timeout', $1, true) FROM state"
        );
        let row = self
            .one(sql!(
                text,
                if matches!(lock, Lock::Clicks | Lock::Revision) { BRIEF_IDLE_TIMEOUT } else { IDLE_TIMEOUT }
            ))
            .await?;
        self.revision = row.field(0)?;
        self.now = row.field(1)?;
        match lock {
            Lock::Lists | Lock::Clicks => {}
            Lock::Data => _ = self.stamp.get_or_insert(self.revision),
            Lock::Revision => self.holds_revision = true,
        }
        Ok(())
    }

    /// The `changed_revision` for the data rows that this transaction changes.
    pub(crate) fn stamp(&self) -> i64 {
        self.stamp.unwrap_or(self.revision)
    }

    /// Takes the lock on the revision now, and not only to commit.
    pub async fn lock_requests(&mut self) -> Result<()> {
        self.lock(Lock::Revision).await
    }

    /// Takes the lock on the clicks, so that none is added until the commit. It must come before the revision lock.
    pub async fn lock_clicks(&mut self) -> Result<()> {
        self.lock(Lock::Clicks).await
    }

    /// Takes the lock on the data, in a transaction that began without it.
    pub async fn lock_data(&mut self) -> Result<()> {
        self.lock(Lock::Data).await
    }

    /// Takes the revision lock for an upgrade, which may compute for long between two statements.
    pub(crate) async fn lock_for_upgrade(&mut self) -> Result<()> {
        self.lock(Lock::Revision).await?;
        if !self.dialect.is_sqlite() {
            self.run(sql!("SET LOCAL idle_in_transaction_session_timeout = 0")).await?;
        }
        Ok(())
    }

    /// Takes the data lock if it is free, and returns whether it did.
    pub async fn try_to_edit(&mut self) -> Result<bool> {
        self.try_lock(Lock::Data).await
    }

    /// Takes the lock on the synced lists if it is free, and returns whether it did.
    pub async fn try_to_relist(&mut self) -> Result<bool> {
        self.try_lock(Lock::Lists).await
    }

    async fn try_lock(&mut self, lock: Lock) -> Result<bool> {
        let text = "SELECT name FROM locks WHERE name = $1 FOR UPDATE SKIP LOCKED";
        Ok(self.dialect.is_sqlite() || self.any(sql!(text, lock.to_string())).await?)
    }

    /// Returns the number of rows changed.
    pub(crate) async fn run(&mut self, query: Query<'_>) -> Result<u64> {
        let query = self.read.prepared(query);
        let Loan { connection, watchdog, .. } = self.read.session.loan();
        Ok(watchdog.wait(query.execute(connection)).await?.rows_affected())
    }

    /// Takes `count` unused numbers, counting from 0, and returns the first. For none, it returns 0.
    pub(crate) async fn take(&mut self, counter: &str, count: usize) -> Result<i64> {
        if count == 0 {
            return Ok(0);
        }
        let text = "INSERT INTO counters VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET taken = counters.taken + $2 RETURNING taken";
        let taken: i64 = self.one(sql!(text, counter, count as i64)).await?.field(0)?;
        Ok(taken - count as i64)
    }

    /// The next version or row number, counting from 1.
    pub(crate) async fn next(&mut self, counter: &str) -> Result<i64> {
        Ok(self.take(counter, 1).await? + 1)
    }

    /// Adds an event, which is stored at the commit.
    pub fn log(&mut self, kind: EventKind, subject: Subject) {
        self.events.push((kind, subject));
    }

    /// Sets the active model and marks the modules as changed. Later reads in this transaction see both.
    pub(crate) async fn serve(&mut self, model_version: Option<i64>) -> Result<()> {
        self.put_row().await?;
        let text = "UPDATE state SET modules_revision = $1, model_version = $2 WHERE revision = $1";
        self.run(sql!(text, self.revision, model_version)).await.map(drop)
    }

    /// Upserts this revision's row in `state`. Returns the last event's number, counting those not yet stored.
    async fn put_row(&mut self) -> Result<i64> {
        let text = "INSERT INTO state
                SELECT $1, $2, $3, COALESCE($4, data_revision), COALESCE($5, coverage_revision), modules_revision, model_version,
                    last_event + $6
                FROM state WHERE revision = $1 - 1
            ON CONFLICT (revision) DO UPDATE SET data_revision = excluded.data_revision, coverage_revision = excluded.coverage_revision,
                last_event = excluded.last_event RETURNING last_event";
        let changed_coverage = self.events.iter().any(|(kind, _)| kind.changes_coverage());
        let changed_data =
            self.changed_data || self.events.iter().any(|(kind, subject)| kind.changes_training(subject));
        let [data, coverage] = [changed_data, changed_coverage].map(|changed| changed.then_some(self.revision));
        self.has_row = true;
        let query = sql!(text, self.revision, self.stamp(), self.now, data, coverage, self.events.len() as i64);
        self.all(query, |row| row.field(0))
            .await?
            .pop()
            .ok_or_else(|| Code::Corrupt.because("the newest revision is missing"))
    }

    /// Commits. The revision rises by one if anything served has changed, or an event was logged.
    pub async fn commit(mut self) -> Result<()> {
        if self.has_row || self.changed_data || !self.events.is_empty() {
            self.lock(Lock::Revision).await?;
            let last_event = self.put_row().await?;
            let events = std::mem::take(&mut self.events);
            self.append_events(events, last_event).await?;
        }
        self.read.session.commit().await?;
        self.commits.send_modify(|commits| commits.with_jobs += u64::from(self.queued_job));
        Ok(())
    }

    /// By the database's clock, when the last lock was taken.
    pub fn time(&self) -> DateTime<Utc> {
        DateTime::from_timestamp_micros(self.now).unwrap_or_default()
    }
}

impl Deref for WriteTransaction {
    type Target = ReadTransaction;

    fn deref(&self) -> &ReadTransaction {
        &self.read
    }
}

impl DerefMut for WriteTransaction {
    fn deref_mut(&mut self) -> &mut ReadTransaction {
        &mut self.read
    }
}
