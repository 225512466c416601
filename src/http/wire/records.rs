//! Modules and requests, with their audits.

use chrono::{DateTime, Utc};
use recuse_core::dataset::{AttributeName, UserId};
use recuse_core::erasure::ModuleConfig;
use recuse_store::{self as store, Removal, Request};
use serde::Serialize;

use super::audit::Audit;

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ModuleRecord {
    version: i64,
    attribute: AttributeName,
    /// The only model that it erases anything from.
    model_version: i64,
    #[serde(flatten)]
    config: ModuleConfig,
    /// Whether requests for its attribute use it.
    current: bool,
    /// Whether it is current and a request is active.
    in_force: bool,
    audit: Audit,
    /// The time that the fit took, without the audit.
    training_seconds: f64,
    /// SHA-256 of the stored weights.
    checksum: String,
    created_at: DateTime<Utc>,
}

impl From<store::ModuleRecord> for ModuleRecord {
    fn from(module: store::ModuleRecord) -> Self {
        Self {
            version: module.version,
            attribute: module.attribute,
            model_version: module.model_version,
            config: module.config,
            current: module.current,
            in_force: module.in_force,
            audit: module.audit.into(),
            training_seconds: module.training_seconds,
            checksum: module.checksum,
            created_at: module.created_at,
        }
    }
}

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct RequestRecord {
    #[serde(flatten)]
    request: Request,
    /// The users on it, without those taken off or deleted; null if its scope is `everyone`.
    users: Option<Vec<UserId>>,
    /// How many of `users` are not stored. They are covered if they come.
    unknown_users: usize,
    /// How many more users are on it, whose ids went with their deletion.
    deleted_users: usize,
    /// With `with_removals`: set if that user was taken off it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub user_removed: Option<Removal>,
    /// The audit of its module, or of the module that missed its limits.
    audit: Option<Audit>,
    /// What its owner must know while it is active, such as a limit that a set of attributes misses, or too few labels.
    warnings: Vec<String>,
}

impl From<(store::RequestRecord, Vec<String>)> for RequestRecord {
    fn from((record, warnings): (store::RequestRecord, Vec<String>)) -> Self {
        Self {
            request: record.request,
            users: record.users,
            unknown_users: record.unknown_users,
            deleted_users: record.deleted_users,
            user_removed: None,
            audit: record.audit.map(Into::into),
            warnings,
        }
    }
}

/// One attribute's audit on the data of a later day.
#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct AuditRecord {
    number: i64,
    attribute: AttributeName,
    model_version: i64,
    /// The modules that were applied together.
    module_versions: Vec<i64>,
    /// The revision whose data was audited.
    revision: i64,
    audit: Audit,
    created_at: DateTime<Utc>,
}

impl From<store::AuditRecord> for AuditRecord {
    fn from(record: store::AuditRecord) -> Self {
        Self {
            number: record.number,
            attribute: record.attribute,
            model_version: record.model_version,
            module_versions: record.modules.0,
            revision: record.revision,
            audit: record.audit.into(),
            created_at: record.created_at,
        }
    }
}
