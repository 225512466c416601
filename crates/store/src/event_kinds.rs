//! What can happen to the database, and who made it happen.

use recuse_core::dataset::AttributeName;
use uuid::Uuid;

/// Who acted: `admin_key:` and four digits of the key's SHA-256, `no_key`, or `command_line`.
#[derive(Clone, Debug, PartialEq)]
pub struct Actor(pub String);

impl Actor {
    /// For a write that logs no event.
    pub fn nobody() -> Self {
        Self(String::new())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum EventKind {
    DataImported,
    /// Only in logs that the first release wrote.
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
}

/// What an event is about.
#[derive(Clone, Debug, Default)]
pub struct Subject {
    pub request_id: Option<Uuid>,
    pub attribute: Option<AttributeName>,
    pub module_version: Option<i64>,
    pub model_version: Option<i64>,
}

impl EventKind {
    pub(crate) fn changes_coverage(&self) -> bool {
        matches!(
            self,
            Self::RequestReceived | Self::RequestActivated | Self::RequestWithdrawn | Self::UserRemovedFromRequest
        )
    }
}
