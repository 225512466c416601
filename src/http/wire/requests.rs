//! A request's history.

use chrono::{DateTime, Utc};
use recuse_service::evidence;
use recuse_store::{Removal, Request};
use serde::Serialize;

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
    /// What its owner must know while it is active, such as a limit that a set of attributes misses, or too few labels.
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
