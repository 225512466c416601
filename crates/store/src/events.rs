//! The append-only log of who changed what.

use chrono::{DateTime, Utc};

use recuse_core::error::Result;
use sqlx::any::AnyRow;

use crate::columns::Columns;
use crate::event_kinds::{Actor, EventKind, Subject};
use crate::paging::{Page, Window};
use crate::transaction::ReadTransaction;
use crate::write::WriteTransaction;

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
    /// `VectorsExported` must commit before the vectors are read: from then on, a deleted user's id is kept for the next export.
    pub fn log_export(&mut self, kind: EventKind, model_version: i64) {
        self.log(kind, Subject { model_version: Some(model_version), ..Subject::default() });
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
}
