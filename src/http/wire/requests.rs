//! Unlearning requests.

use chrono::{DateTime, Utc};
use recuse_store as store;
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use super::audit::{Audit, Limits};
use super::error::Error;
use super::modules::Overrides;
use super::values::{Actor, AttributeName, Name, UserId};

#[derive(Serialize, ToSchema)]
pub struct RequestRecord {
    #[serde(flatten)]
    request: Request,
    /// The users on it, without those taken off or deleted; null if its scope is `everyone`.
    users: Option<Vec<UserId>>,
    /// How many of `users` are not stored. They are covered if they come.
    unknown_users: usize,
    /// The audit of its module, or of the module that missed its limits.
    audit: Option<Audit>,
    /// What its owner must know while it is active, such as a limit that a combination of attributes misses.
    warnings: Vec<String>,
}

impl From<(store::RequestRecord, Vec<String>)> for RequestRecord {
    fn from((record, warnings): (store::RequestRecord, Vec<String>)) -> Self {
        Self {
            request: record.request.into(),
            users: record.users.map(|all| all.into_iter().map(Into::into).collect()),
            unknown_users: record.unknown_users,
            audit: record.audit.map(Into::into),
            warnings,
        }
    }
}

#[derive(Serialize, ToSchema)]
pub struct Request {
    id: Uuid,
    #[serde(flatten)]
    spec: RequestSpec,
    scope: Scope,
    /// Set if a sync filed it.
    source: Option<Name>,
    status: Status,
    /// The module in force for it; after a withdrawal, the last one that was.
    module_version: Option<i64>,
    error: Option<Error>,
    requested_by: Actor,
    created_at: DateTime<Utc>,
    activated_at: Option<DateTime<Utc>>,
    withdrawn_by: Option<Actor>,
    withdrawn_at: Option<DateTime<Utc>>,
    activated_revision: Option<i64>,
    withdrawn_revision: Option<i64>,
}

impl From<store::Request> for Request {
    fn from(request: store::Request) -> Self {
        Self {
            id: request.id,
            spec: request.spec.into(),
            scope: request.scope.into(),
            source: request.source.map(Into::into),
            status: request.status.into(),
            module_version: request.module_version,
            error: request.error.map(Into::into),
            requested_by: request.requested_by.into(),
            created_at: request.created_at,
            activated_at: request.activated_at,
            withdrawn_by: request.withdrawn_by.map(Into::into),
            withdrawn_at: request.withdrawn_at,
            activated_revision: request.activated_revision,
            withdrawn_revision: request.withdrawn_revision,
        }
    }
}

/// What the caller asked for, apart from whom it covers.
#[derive(Serialize, ToSchema)]
#[schema(as = Ask)]
pub struct RequestSpec {
    /// `*` for a request that switches profiling off.
    attribute: AttributeName,
    #[serde(flatten)]
    overrides: Overrides,
    limits: Limits,
    until_active: Option<Fallback>,
    reason: Option<String>,
}

impl From<store::RequestSpec> for RequestSpec {
    fn from(spec: store::RequestSpec) -> Self {
        Self {
            attribute: spec.attribute.into(),
            overrides: spec.overrides.into(),
            limits: spec.limits.into(),
            until_active: spec.until_active.map(Into::into),
            reason: spec.reason,
        }
    }
}

wire_enum! {
    #[serde(rename_all = "snake_case")]
    pub enum Status for store::Status {
        Queued,
        Training,
        Active,
        Failed,
        Withdrawn,
    }
}

wire_enum! {
    /// `everyone` includes users who come later.
    #[serde(rename_all = "snake_case")]
    pub enum Scope for store::Scope {
        Everyone,
        Users,
    }
}

wire_enum! {
    /// What covered users are served while no module is in force for them.
    #[serde(rename_all = "snake_case")]
    pub enum Fallback for store::Fallback {
        Popular,
    }
}
