//! The auditor's report.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use recuse_core::dataset::{AttributeName, UserId};
use recuse_core::erasure::Erased;
use recuse_core::error::Error;
use recuse_service::evidence::{self, RequestHistory};
use recuse_store::Event;
use serde::Serialize;

use super::audit::Audit;
use super::models::ModelRecord;
use super::person::DeletionReceipt;
use super::records::{AuditRecord, ModuleRecord};

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Report {
    generated_at: DateTime<Utc>,
    /// Everything here is as of this revision.
    revision: i64,
    /// Set if the report is about one user. It names no other.
    user_id: Option<UserId>,
    /// For one user: false if there is no such user, and the rest is what would apply if the id came.
    user_known: Option<bool>,
    /// For one user: the receipts of their deletions.
    deletions: Vec<DeletionReceipt>,
    /// The active model.
    model_version: Option<i64>,
    /// Each set of attributes that is erased for someone now, audited as a whole.
    combinations: Vec<InUse>,
    /// The recent repeated audits of the report's modules, newest first. `GET /v1/audits` has all.
    audits: Vec<AuditRecord>,
    requests: Vec<RequestHistory>,
    /// Every module that was in force for one of the requests.
    modules: Vec<ModuleRecord>,
    /// Those modules' models, and the active one.
    models: Vec<ModelRecord>,
    /// Of vectors and of erasers: an erasure reaches another index only with the next one.
    exports: Vec<Event>,
    /// The hash of the newest event, for `recuse verify --head`.
    log_head: String,
    /// A change to the log before this time would not show.
    log_chained_since: DateTime<Utc>,
    /// Where its requests do not agree with the log. If there are any, do not rely on it.
    inconsistencies: Vec<String>,
    /// What erasure does not do.
    caveats: Vec<&'static str>,
}

impl From<evidence::Report> for Report {
    fn from(report: evidence::Report) -> Self {
        Self {
            generated_at: report.generated_at,
            revision: report.revision,
            user_id: report.user.as_ref().map(|user| user.user_id.clone()),
            user_known: report.user.as_ref().map(|user| user.is_known),
            deletions: report.user.into_iter().flat_map(|user| user.deletions).map(Into::into).collect(),
            model_version: report.model_version,
            combinations: report.combinations.into_iter().map(Into::into).collect(),
            audits: report.audits.into_iter().map(Into::into).collect(),
            requests: report.requests,
            modules: report.modules.into_iter().map(Into::into).collect(),
            models: report.models.into_iter().map(Into::into).collect(),
            exports: report.exports,
            log_head: report.log_head,
            log_chained_since: report.log_chained_since,
            inconsistencies: report.inconsistencies,
            caveats: report.caveats,
        }
    }
}

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct InUse {
    modules: Vec<Erased>,
    /// Whether it applies to every user whom no request lists.
    everyone: bool,
    /// How many listed users it applies to.
    listed_users: usize,
    /// For each attribute, the newest audit of the eraser of this set.
    audits: BTreeMap<AttributeName, Audit>,
    /// Why `audits` is empty, if it is.
    error: Option<Error>,
}

impl From<evidence::InUse> for InUse {
    fn from(in_use: evidence::InUse) -> Self {
        Self {
            modules: in_use.modules,
            everyone: in_use.everyone,
            listed_users: in_use.listed_users,
            audits: in_use.audits.into_iter().map(|(key, value)| (key, value.into())).collect(),
            error: in_use.error,
        }
    }
}
