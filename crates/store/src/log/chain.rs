//! The hash chain through the event log.

use chrono::{DateTime, Utc};
use recuse_core::blob::sha256;
use recuse_core::error::{Code, Result};
use serde::{Deserialize, Serialize};
use sqlx::any::AnyRow;

use crate::db::columns::{Columns, json};
use crate::db::event::{Event, EventKind, Subject, event};
use crate::db::transaction::{CHUNK_ROWS, ReadTransaction};
use crate::db::write::WriteTransaction;

/// When the chain began, and the events that were logged before. A new database has none.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ChainStart {
    pub at: DateTime<Utc>,
    pub earlier_events: i64,
    /// The hash of a chain through the earlier events, as they were at that time.
    pub(crate) earlier_hash: String,
}

impl ChainStart {
    /// The hash that the first chained event links to.
    pub(crate) fn hash(&self) -> String {
        sha256(json(&(self.at.timestamp_micros(), self.earlier_events, &self.earlier_hash)).as_bytes())
    }
}

/// An event as it is stored.
pub(crate) struct Link {
    pub event: Event,
    pub seal: Option<String>,
    pub hash: Option<String>,
}

pub(crate) fn link(row: &AnyRow) -> Result<Link> {
    Ok(Link { event: event(row)?, seal: row.field("seal")?, hash: row.field("hash")? })
}

/// The hash of an event, linked to the `previous` one. Hashes are stored, so the input must never change.
pub(crate) fn chained(previous: &str, event: &Event, seal: Option<&str>) -> String {
    let Event { number, revision, at, actor, kind, subject } = event;
    let Subject { request_id, attribute, module_version, model_version, detail } = subject;
    let own = (number, revision, at.timestamp_micros(), &actor.0, kind.to_string());
    let about = (request_id.map(String::from), attribute, module_version, model_version, detail, seal);
    sha256(json(&(previous, own, about)).as_bytes())
}

impl ReadTransaction {
    pub(crate) async fn maybe_chain_start(&mut self) -> Result<Option<ChainStart>> {
        self.first(sql!("SELECT value FROM settings WHERE name = 'chain_start'"), |row| row.json("value")).await
    }

    pub async fn chain_start(&mut self) -> Result<ChainStart> {
        self.maybe_chain_start().await?.ok_or_else(|| Code::Corrupt.because("the start of the log's chain is missing"))
    }

    /// The hash of the newest event, which stands for the whole log.
    pub async fn log_head(&mut self) -> Result<String> {
        match self.first(sql!("SELECT hash FROM events ORDER BY number DESC LIMIT 1"), |row| row.field(0)).await? {
            Some(Some(hash)) => Ok(hash),
            _ => Ok(self.chain_start().await?.hash()),
        }
    }

    /// Up to `CHUNK_ROWS` events after event `number`, in order.
    pub(crate) async fn links_after(&mut self, number: i64) -> Result<Vec<Link>> {
        self.all(
            sql!("SELECT * FROM events WHERE number > $1 ORDER BY number LIMIT $2", number, CHUNK_ROWS as i64),
            link,
        )
        .await
    }

    /// The hash of a chain through the events up to this number, as they and their records are now.
    pub(crate) async fn hash_up_to(&mut self, last: i64) -> Result<String> {
        let mut hash = String::new();
        let mut number = 0;
        while number < last {
            let links = self.links_after(number).await?;
            number = links.last().map_or(last, |link| link.event.number);
            for Link { event, .. } in links.iter().filter(|link| link.event.number <= last) {
                hash = chained(&hash, event, self.old_seal(event).await?.as_deref());
            }
        }
        Ok(hash)
    }
}

impl WriteTransaction {
    /// Starts the chain after the events that are there, unless it has begun already.
    pub(crate) async fn start_chain(&mut self) -> Result<()> {
        if self.maybe_chain_start().await?.is_some() {
            return Ok(());
        }
        let earlier_events = self.state().await?.last_event;
        let start =
            ChainStart { at: self.time(), earlier_events, earlier_hash: self.hash_up_to(earlier_events).await? };
        self.run(sql!("INSERT INTO settings VALUES ('chain_start', $1)", json(&start))).await.map(drop)
    }

    /// Stores and chains the events of this transaction, the last of which gets `last_number`.
    pub(crate) async fn append_events(&mut self, events: Vec<(EventKind, Subject)>, last_number: i64) -> Result<()> {
        if events.is_empty() {
            return Ok(());
        }
        let mut head = self.log_head().await?;
        let late = self.late_seal().await?;
        let early = std::mem::take(&mut self.early_hashes);
        for (number, (kind, subject)) in (last_number + 1 - events.len() as i64..).zip(events) {
            let event =
                Event { number, revision: self.revision, at: self.time(), actor: self.actor.clone(), kind, subject };
            let seal = self.seal(&event, &late, &early).await?;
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
}
