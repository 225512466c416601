//! A transaction that changes the database: its locks, its events, and the revision that it becomes.

use std::ops::{Deref, DerefMut};

use chrono::{DateTime, Utc};
use recuse_core::error::{Code, Result};
use tokio::sync::{OwnedMutexGuard, watch};

use crate::chain::{ChainStart, chained};
use crate::columns::{Columns, json};
use crate::dialect::Lock;
use crate::event_kinds::{Actor, Event, EventKind, Subject};
use crate::transaction::{Query, ReadTransaction, in_time};

/// An advisory lock that is this schema's own.
macro_rules! import_lock {
    () => {
        "CAST(CAST('locks' AS regclass) AS bigint)"
    };
}

/// What this process has committed so far.
#[derive(Clone, Copy, Default)]
pub struct Commits {
    /// How many commits queued a job. Only those concern a worker.
    pub with_jobs: u64,
}

/// Dropping it changes nothing.
pub struct WriteTransaction {
    read: ReadTransaction,
    pub(crate) actor: Actor,
    /// The revision that it becomes, once it holds that lock.
    pub(crate) revision: i64,
    /// The revision that was next when it got the lock on the data.
    stamp: Option<i64>,
    /// By the database's clock.
    pub(crate) now: i64,
    holds_revision: bool,
    events: Vec<(EventKind, Subject)>,
    /// Users, histories or items.
    pub(crate) changed_data: bool,
    /// Its row in `state` is there already.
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
            changed_data: false,
            has_row: false,
            queued_job: false,
            commits,
            _turns: turns,
        };
        if write.dialect.is_sqlite() {
            write.revision = write.state().await?.revision + 1;
            write.now = write.clock().await?;
            write.holds_revision = true;
        } else if let Some(lock) = lock {
            write.lock(lock).await?;
        }
        Ok(write)
    }

    /// SQLite has one lock, which every write holds from its start.
    async fn lock(&mut self, lock: Lock) -> Result<()> {
        if self.holds_revision {
            return Ok(());
        }
        self.one(sql!("SELECT name FROM locks WHERE name = $1 FOR UPDATE", lock.to_string())).await?;
        let row = self.one(sql!(concat!("SELECT MAX(revision) + 1, ", postgres_clock!(), " FROM state"))).await?;
        self.revision = row.field(0)?;
        self.now = row.field(1)?;
        match lock {
            Lock::Data => self.stamp = Some(self.revision),
            Lock::Revision => self.holds_revision = true,
        }
        Ok(())
    }

    /// What the rows of the data that it changes get as their `changed_revision`.
    pub(crate) fn stamp(&self) -> i64 {
        self.stamp.unwrap_or(self.revision)
    }

    /// Takes the lock on the revision now, and not only to commit.
    pub async fn hold_up_requests(&mut self) -> Result<()> {
        self.lock(Lock::Revision).await
    }

    /// Takes the lock on the data, for so long that clicks must not wait for it.
    pub async fn lock_for_import(&mut self) -> Result<()> {
        if !self.dialect.is_sqlite() {
            self.run(sql!(concat!("SELECT pg_advisory_xact_lock(", import_lock!(), ")"))).await?;
        }
        self.lock(Lock::Data).await
    }

    /// Takes the lock on the data, unless an import has it or waits for it.
    pub async fn lock_unless_importing(&mut self) -> Result<bool> {
        let text = concat!("SELECT 1 WHERE pg_try_advisory_xact_lock_shared(", import_lock!(), ")");
        if !self.dialect.is_sqlite() && !self.any(sql!(text)).await? {
            return Ok(false);
        }
        self.lock(Lock::Data).await.map(|()| true)
    }

    /// For a write that would also edit the data, if that needs no waiting.
    pub async fn try_to_edit(&mut self) -> Result<bool> {
        let text = "SELECT name FROM locks WHERE name = 'data' FOR UPDATE SKIP LOCKED";
        Ok(self.dialect.is_sqlite() || self.any(sql!(text)).await?)
    }

    /// Returns the number of rows changed.
    pub(crate) async fn run(&mut self, query: Query<'_>) -> Result<u64> {
        let query = self.read.prepared(query);
        Ok(in_time(query.execute(&mut *self.read.connection)).await?.rows_affected())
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

    /// The event is stored with the commit.
    pub(crate) fn log(&mut self, kind: EventKind, subject: Subject) {
        self.events.push((kind, subject));
    }

    /// Makes this the active model, and says that its modules changed, from here on in this transaction too.
    pub(crate) async fn serve(&mut self, model_version: Option<i64>) -> Result<()> {
        self.put_row().await?;
        let text = "UPDATE state SET modules_revision = $1, model_version = $2 WHERE revision = $1";
        self.run(sql!(text, self.revision, model_version)).await.map(drop)
    }

    /// Returns the number of the last event, with those that are yet to be stored.
    async fn put_row(&mut self) -> Result<i64> {
        let text = "INSERT INTO state
                SELECT $1, $2, $3, COALESCE($4, data_revision), COALESCE($5, coverage_revision), modules_revision, model_version,
                    last_event + $6
                FROM state WHERE revision = $1 - 1
            ON CONFLICT (revision) DO UPDATE SET data_revision = excluded.data_revision, coverage_revision = excluded.coverage_revision,
                last_event = excluded.last_event RETURNING last_event";
        let changed_coverage = self.events.iter().any(|(kind, _)| kind.changes_coverage());
        let [data, coverage] = [self.changed_data, changed_coverage].map(|changed| changed.then_some(self.revision));
        self.has_row = true;
        let query = sql!(text, self.revision, self.stamp(), self.now, data, coverage, self.events.len() as i64);
        self.all(query, |row| row.field(0))
            .await?
            .pop()
            .ok_or_else(|| Code::Corrupt.because("the newest revision is missing"))
    }

    /// It raises the revision by one if it changed anything that is served, or logged an event.
    pub async fn commit(mut self) -> Result<()> {
        if self.has_row || self.changed_data || !self.events.is_empty() {
            self.lock(Lock::Revision).await?;
            let last_event = self.put_row().await?;
            self.put_events(last_event).await?;
        }
        in_time(self.read.connection.commit()).await?;
        self.commits.send_modify(|commits| commits.with_jobs += u64::from(self.queued_job));
        Ok(())
    }

    fn time(&self) -> DateTime<Utc> {
        DateTime::from_timestamp_micros(self.now).unwrap_or_default()
    }

    async fn put_events(&mut self, last_number: i64) -> Result<()> {
        let events = std::mem::take(&mut self.events);
        if events.is_empty() {
            return Ok(());
        }
        let mut head = self.log_head().await?;
        for (number, (kind, subject)) in (last_number + 1 - events.len() as i64..).zip(events) {
            let event =
                Event { number, revision: self.revision, at: self.time(), actor: self.actor.clone(), kind, subject };
            let seal = self.seal(&event).await?;
            head = chained(&head, &event, seal.as_deref());

            let Subject { request_id, attribute, module_version, model_version, detail } = event.subject;
            let query = sql!(
                "INSERT INTO events VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12)",
                number,
                self.revision,
                self.now,
                event.actor.0,
                kind.to_string(),
                request_id.map(String::from),
                attribute.map(|name| name.to_string()),
                module_version,
                model_version,
                detail,
                seal,
                head.clone(),
            );
            self.run(query).await?;
        }
        Ok(())
    }

    /// Unless it has begun already. It changes no answer, and so no revision.
    pub(crate) async fn start_chain(&mut self) -> Result<()> {
        let earlier_events = self.state().await?.last_event;
        let start =
            ChainStart { at: self.time(), earlier_events, earlier_hash: self.hash_up_to(earlier_events).await? };
        self.run(sql!("INSERT INTO settings VALUES ('chain_start', $1) ON CONFLICT DO NOTHING", json(&start)))
            .await
            .map(drop)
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
