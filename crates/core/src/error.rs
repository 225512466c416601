//! The one error type: a stable code for programs and a sentence for people.

use serde::{Deserialize, Serialize};

use crate::text::printable;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, in a form that programs can rely on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Code {
    InvalidJson,
    InvalidField,
    InvalidParameter,
    InvalidFile,
    Unauthorized,
    Forbidden,
    NotFound,
    MethodNotAllowed,
    RequestTimeout,
    PayloadTooLarge,
    UnsupportedMediaType,
    UnknownAttribute,
    TooFewLabels,
    /// No longer raised. Stored failures may have it.
    NeedsBins,
    TooManyAttributes,
    TooFewInteractions,
    IdempotencyMismatch,
    NoModel,
    NoVector,
    ErasurePending,
    ProfilingDisabled,
    WouldRemoveMost,
    SourceChanged,
    UnknownIds,
    NameTaken,
    AlreadyMerged,
    TooManyIds,
    UserDeleted,
    ModuleConflict,
    ModelInUse,
    RolloutUnderWay,
    WrongModel,
    WrongScope,
    LimitNotMet,
    TrainingFailed,
    Cancelled,
    Corrupt,
    Overloaded,
    Unavailable,
    Internal,
}

/// Why something was refused or failed. It never holds a user's attribute value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[error("{}", printable(.detail))]
pub struct Error {
    pub code: Code,
    /// Names the cause and, where there are any, the valid choices.
    pub detail: String,
}

impl Code {
    pub fn because(self, detail: impl Into<String>) -> Error {
        Error { code: self, detail: detail.into() }
    }
}

impl Error {
    /// A failure to read or write a file, named by its path.
    pub fn file(path: &std::path::Path, cause: impl std::fmt::Display) -> Self {
        Code::InvalidFile.because(format!("{}: {cause}", path.display()))
    }
}
