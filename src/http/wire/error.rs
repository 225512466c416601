//! Errors, as they stand in problem documents and in failed requests and jobs.

use recuse_core::error;
use serde::Serialize;
use utoipa::ToSchema;

wire_enum! {
    /// What went wrong, in a form that programs can rely on.
    #[serde(rename_all = "snake_case")]
    pub enum Code for error::Code {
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
        NeedsBins,
        TooManyAttributes,
        TooFewInteractions,
        IdempotencyMismatch,
        NoModel,
        NoVector,
        ErasurePending,
ProfilingDisabled,
WouldRemoveMost,
NameTaken,
        ModuleConflict,
        ModelInUse,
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
}

/// Why something was refused or failed. It never holds a user's attribute value.
#[derive(Serialize, ToSchema)]
pub struct Error {
    code: Code,
    /// Names the cause and, where there are any, the valid choices.
    detail: String,
}

impl From<error::Error> for Error {
    fn from(error: error::Error) -> Self {
        Self { code: error.code.into(), detail: error.detail }
    }
}
