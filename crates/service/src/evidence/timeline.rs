//! Under which module and model a request was in force, and when.

use chrono::{DateTime, Utc};
use recuse_core::dataset::{Receipt, UserId};
use recuse_core::error::Result;
use recuse_store::{Event, ReadTransaction, Removal, Request, Scope, Status};
use serde::Serialize;

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct RequestHistory {
    #[serde(flatten)]
    pub request: Request,
    /// Set if the report's user was taken off this request. For them it is withdrawn then, and its status says so.
    pub user_removed: Option<Removal>,
    /// In a report about one user: when their objection was received, and its reference.
    #[serde(flatten)]
    pub receipt: Receipt,
    /// When the request was in force; in a report about one user, for that user.
    pub periods: Vec<Period>,
    /// With `until_active`: when the request called for the popular list, unless another had a module in force.
    pub popular_list: Option<Span>,
    /// What its owner must know while it is active, such as a limit that a set of attributes misses, or too few labels.
    pub warnings: Vec<String>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Span {
    pub from: DateTime<Utc>,
    /// Null while the span lasts.
    pub until: Option<DateTime<Utc>>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Period {
    pub from: DateTime<Utc>,
    /// Null while the period lasts.
    pub until: Option<DateTime<Utc>>,
    pub module_version: i64,
    pub model_version: i64,
}

impl RequestHistory {
    /// A request's history for one user's report. A shared request's reason is left out, as it may name someone else.
    pub async fn as_seen_by(
        read: &mut ReadTransaction,
        mut request: Request,
        user: &UserId,
        activations: &[Event],
    ) -> Result<Self> {
        if request.scope == Scope::Everyone || read.is_shared(&request, user.digest()).await? {
            request.spec.reason = None;
        }
        let receipt = read.receipt(&request, user).await?.unwrap_or_default();
        let removal = read.removal(&request, user).await?;
        Ok(Self { receipt, ..Self::new(request, removal, activations) })
    }

    /// `activations` are all the events in which a module became current, oldest first.
    pub fn new(mut request: Request, user_removed: Option<Removal>, activations: &[Event]) -> Self {
        let removed = user_removed.as_ref().map(|removal| (removal.revision, removal.at));
        let end = removed.or(request.withdrawn_revision.zip(request.withdrawn_at));
        let before_end = |revision: i64| end.is_none_or(|(end, _)| revision < end);
        let mut periods: Vec<Period> = Vec::new();
        if let Some((start, started_at)) =
            request.activated_revision.zip(request.activated_at).filter(|(start, _)| before_end(*start))
        {
            let own =
                activations.iter().filter(|event| event.subject.attribute.as_ref() == Some(&request.spec.attribute));
            for event in own.filter(|event| before_end(event.revision)) {
                let Some((module_version, model_version)) =
                    event.subject.module_version.zip(event.subject.model_version)
                else {
                    continue;
                };
                // Of the activations up to the start, only the last one counts.
                let from = if event.revision <= start {
                    periods.clear();
                    started_at
                } else {
                    event.at
                };
                if let Some(previous) = periods.last_mut() {
                    previous.until = Some(from);
                }
                periods.push(Period { from, until: end.map(|(_, at)| at), module_version, model_version });
            }
        }
        let until = periods.first().map(|period| period.from).or(end.map(|(_, at)| at));
        let held = request.spec.until_active.is_some() && until != Some(request.created_at);
        if user_removed.is_some() {
            request.status = Status::Withdrawn;
        }
        Self {
            receipt: Receipt::default(),
            popular_list: held.then_some(Span { from: request.created_at, until }),
            request,
            user_removed,
            periods,
            warnings: Vec::new(),
        }
    }
}
