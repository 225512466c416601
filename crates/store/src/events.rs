//! The append-only log of who changed what.

use chrono::{DateTime, Utc};
use recuse_core::dataset::AttributeName;
use recuse_core::error::Result;
use sqlx::any::AnyRow;
use uuid::Uuid;

use crate::columns::Columns;
use crate::event_kinds::{Actor, EventKind};
use crate::paging::{Page, Window};
use crate::transaction::{ReadTransaction, State, WriteTransaction};

/// What an event is about.
#[derive(Clone, Debug, Default)]
pub struct Subject {
    pub request_id: Option<Uuid>,
    pub attribute: Option<AttributeName>,
    pub module_version: Option<i64>,
    pub model_version: Option<i64>,
}

#[derive(Clone, Debug)]
pub struct Event {
    pub number: i64,
    /// Events of one revision took effect together.
    pub revision: i64,
    pub at: DateTime<Utc>,
    pub actor: Actor,
    pub kind: EventKind,
    pub subject: Subject,
}

fn event(row: &AnyRow) -> Result<Event> {
    Ok(Event {
        number: row.field("number")?,
        revision: row.field("revision")?,
        at: row.time("at")?,
        actor: Actor(row.field("actor")?),
        kind: row.parsed("kind")?,
        subject: Subject {
            request_id: row.maybe_parsed("request_id")?,
            attribute: row.maybe_parsed("attribute")?,
            module_version: row.field("module_version")?,
            model_version: row.field("model_version")?,
        },
    })
}

impl WriteTransaction {
    pub(crate) async fn log(&mut self, kind: EventKind, subject: Subject) -> Result<()> {
        self.logged.push(kind);
        // No event is ever deleted, so no number comes twice.
        let query = sql!(
            "INSERT INTO events
             VALUES ((SELECT COALESCE(MAX(number), 0) + 1 FROM events), $1, $2, $3, $4, $5, $6, $7, $8)",
            self.revision,
            self.now,
            self.actor.0.clone(),
            kind.to_string(),
            subject.request_id.map(String::from),
            subject.attribute.map(|name| name.to_string()),
            subject.module_version,
            subject.model_version,
        );
        self.run(query).await.map(drop)
    }

    /// `VectorsExported` must commit before the vectors are read: from then on, a deleted user's id is kept for the next export.
    pub async fn log_export(&mut self, kind: EventKind, model_version: i64) -> Result<()> {
        self.log(kind, Subject { model_version: Some(model_version), ..Subject::default() }).await
    }
}

impl ReadTransaction {
    pub async fn events(&mut self, kind: Option<EventKind>, window: Window) -> Result<Page<Event>> {
        let text = match kind {
            Some(_) => "SELECT * FROM events WHERE kind = $1",
            None => "SELECT * FROM events WHERE CAST($1 AS TEXT) IS NULL",
        };
        self.page(sql!(window.over(text, "number"), kind.map(|kind| kind.to_string())), window, event).await
    }

    pub async fn first_event(&mut self, kind: EventKind) -> Result<Option<Event>> {
        Ok(self.events(Some(kind), Window { limit: 1, ..Window::ALL }).await?.items.pop())
    }

    /// Whether the database has been in this state. After a restore from a backup, it may not have.
    pub async fn has_passed(&mut self, state: State) -> Result<bool> {
        let query =
            sql!("SELECT number FROM events WHERE revision = $1 AND at = $2 LIMIT 1", state.revision, state.changed_at);
        Ok(state.revision == 0 || self.any(query).await?)
    }
}
