//! What can happen to the database, and who made it happen.

/// Who acted: `admin_key:` and four digits of the key's SHA-256, `no_key`, or `command_line`.
#[derive(Clone, Debug, PartialEq)]
pub struct Actor(pub String);

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum EventKind {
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
}

impl EventKind {
    /// Users, histories or items.
    pub(crate) fn changes_data(&self) -> bool {
        matches!(
            self,
            Self::DataImported
                | Self::InteractionsAdded
                | Self::InteractionDeleted
                | Self::LabelsEdited
                | Self::ItemEdited
                | Self::UserDeleted
        )
    }

    pub(crate) fn changes_coverage(&self) -> bool {
        matches!(
            self,
            Self::RequestReceived | Self::RequestActivated | Self::RequestWithdrawn | Self::UserRemovedFromRequest
        )
    }
}
