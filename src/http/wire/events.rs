//! The event log.

use chrono::{DateTime, Utc};
use recuse_store as store;
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use super::values::{Actor, AttributeName};

#[derive(Serialize, ToSchema)]
pub struct Event {
    number: i64,
    /// Events of one revision took effect together.
    revision: i64,
    at: DateTime<Utc>,
    actor: Actor,
    kind: EventKind,
    #[serde(flatten)]
    subject: Subject,
}

impl From<store::Event> for Event {
    fn from(event: store::Event) -> Self {
        Self {
            number: event.number,
            revision: event.revision,
            at: event.at,
            actor: event.actor.into(),
            kind: event.kind.into(),
            subject: event.subject.into(),
        }
    }
}

wire_enum! {
    #[serde(rename_all = "snake_case")]
    pub enum EventKind for store::EventKind {
        DataImported,
        InteractionsAdded,
        InteractionDeleted,
        LabelsEdited,
        ItemEdited,
        UserDeleted,
        VectorsExported,
        EraserExported,
        ModelStored,
        ModelDeleted,
        ModelActivated,
        ModuleActivated,
        RequestReceived,
        RequestActivated,
        RequestFailed,
        RequestWithdrawn,
        UserRemovedFromRequest,
ObjectionsSynced,
JobFailed,
KeyCreated,
KeyRevoked,
SettingsChanged,
    }
}

/// What an event is about.
#[derive(Serialize, ToSchema)]
pub struct Subject {
    request_id: Option<Uuid>,
    attribute: Option<AttributeName>,
    module_version: Option<i64>,
    model_version: Option<i64>,
    /// In words, such as the name of a key or why a job failed. It names no user.
    detail: Option<String>,
}

impl From<store::Subject> for Subject {
    fn from(subject: store::Subject) -> Self {
        Self {
            request_id: subject.request_id,
            attribute: subject.attribute.map(Into::into),
            module_version: subject.module_version,
            model_version: subject.model_version,
            detail: subject.detail,
        }
    }
}
