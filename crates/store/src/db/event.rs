//! What can happen to the database, and who made it happen.

use chrono::{DateTime, Utc};
use recuse_core::dataset::AttributeName;
use recuse_core::error::Result;
use serde::{Deserialize, Serialize};
use sqlx::any::AnyRow;
use uuid::Uuid;

use super::columns::Columns;

/// Who acted: `key:` and its name, `admin_key:` and four digits of the key's SHA-256, `no_key`, `command_line`, or `service`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Actor(pub String);

impl Actor {
    /// The actor of what the service does by itself.
    pub fn service() -> Self {
        Self("service".into())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum EventKind {
    DataImported,
    /// No longer written. Stored logs may have it.
    InteractionsAdded,
    InteractionDeleted,
    LabelsEdited,
    ItemEdited,
    UserDeleted,
    UserDisclosed,
    UsersMerged,
    MergeUndone,
    ReasonRemoved,
    InteractionsExpired,
    VectorsExported,
    EraserExported,
    ModelStored,
    ModelDeleted,
    ModelActivated,
    ModuleActivated,
    /// One for the model of a rollout, which is not the active one.
    ModuleStored,
    /// That of a set of two attributes or more.
    EraserStored,
    AuditStored,
    RequestReceived,
    RequestActivated,
    RequestFailed,
    RequestWithdrawn,
    UserRemovedFromRequest,
    /// A merge was undone, and the request now also lists the side that it covered only by that merge.
    UserKeptOnRequest,
    ObjectionsSynced,
    RolloutStarted,
    RolloutEnded,
    JobFailed,
    KeyCreated,
    KeyRevoked,
    SettingsChanged,
}

/// What an event is about.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Subject {
    pub request_id: Option<Uuid>,
    pub attribute: Option<AttributeName>,
    pub module_version: Option<i64>,
    pub model_version: Option<i64>,
    /// In words, such as the name of a key or why a job failed. It holds no user id.
    pub detail: Option<String>,
}

impl Subject {
    pub fn in_words(detail: String) -> Self {
        Self { detail: Some(detail), ..Self::default() }
    }
}

impl EventKind {
    /// Whether the event raises `coverage_revision`. Those of keys and settings do, since replicas reload these with the coverage.
    pub(crate) fn changes_coverage(&self) -> bool {
        matches!(
            self,
            Self::RequestReceived
                | Self::RequestActivated
                | Self::RequestWithdrawn
                | Self::UserRemovedFromRequest
                | Self::KeyCreated
                | Self::KeyRevoked
                | Self::SettingsChanged
                | Self::UsersMerged
                | Self::MergeUndone
                | Self::UserKeptOnRequest
        )
    }

    /// Whether the event changes what a training would read: whose profiling is off, or which ids have one history.
    pub(crate) fn changes_training(&self, subject: &Subject) -> bool {
        matches!(self, Self::UsersMerged | Self::MergeUndone)
            || subject.attribute.as_ref().is_some_and(AttributeName::is_everything)
    }
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Event {
    pub number: i64,
    /// Events of one revision took effect together.
    pub revision: i64,
    pub at: DateTime<Utc>,
    pub actor: Actor,
    pub kind: EventKind,
    #[serde(flatten)]
    pub subject: Subject,
}

pub(crate) fn event(row: &AnyRow) -> Result<Event> {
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
            detail: row.field("detail")?,
        },
    })
}
