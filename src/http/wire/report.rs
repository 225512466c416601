//! The auditor's report.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};
use recuse_core::dataset::{AttributeName, UserId};
use recuse_core::erasure::Erased;
use recuse_core::error::Error;
use recuse_service::evidence;
use recuse_store::{Event, Removal, Request};
use serde::Serialize;

use super::audit::Audit;
use super::models::ModelRecord;
use super::records::{AuditRecord, ModuleRecord};

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Report {
    generated_at: DateTime<Utc>,
    /// Everything here is as of this revision.
    revision: i64,
    /// Set if the report is about one user. It names no other.
    user_id: Option<UserId>,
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
            user_id: report.user_id,
            model_version: report.model_version,
            combinations: report.combinations.into_iter().map(Into::into).collect(),
            audits: report.audits.into_iter().map(Into::into).collect(),
            requests: report.requests.into_iter().map(Into::into).collect(),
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
    /// For each attribute, the audit of all these modules and their guard together.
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

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct RequestHistory {
    #[serde(flatten)]
    request: Request,
    /// Set if the report's user was taken off this request. Its `status` is then `withdrawn`, as it is for them.
    user_removed: Option<Removal>,
    /// In a report about one user: when their objection was received, if a sync said so.
    received_at: Option<DateTime<Utc>>,
    reference: Option<String>,
    /// When it was in force; in a report about one user, for that user.
    periods: Vec<Period>,
    /// With `until_active`: when it called for the popular list, wherever no other request had a module in force.
    popular_list: Option<Span>,
    /// What its owner must know while it is active, such as a limit that a combination of attributes misses.
    warnings: Vec<String>,
}

impl From<evidence::RequestHistory> for RequestHistory {
    fn from(history: evidence::RequestHistory) -> Self {
        Self {
            request: history.request,
            user_removed: history.user_removed,
            received_at: history.receipt.received_at,
            reference: history.receipt.reference,
            periods: history.periods.into_iter().map(Into::into).collect(),
            popular_list: history.popular_list.map(Into::into),
            warnings: history.warnings,
        }
    }
}

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Span {
    from: DateTime<Utc>,
    /// Null while it lasts.
    until: Option<DateTime<Utc>>,
}

impl From<evidence::Span> for Span {
    fn from(span: evidence::Span) -> Self {
        Self { from: span.from, until: span.until }
    }
}

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Period {
    from: DateTime<Utc>,
    /// Null while it lasts.
    until: Option<DateTime<Utc>>,
    module_version: i64,
    model_version: i64,
}

impl From<evidence::Period> for Period {
    fn from(period: evidence::Period) -> Self {
        Self {
            from: period.from,
            until: period.until,
            module_version: period.module_version,
            model_version: period.model_version,
        }
    }
}
