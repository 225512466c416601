//! Unlearning requests, and the steps of their life.

use chrono::{DateTime, Utc};
use recuse_core::audit::{Audit, Limits, Terms};
use recuse_core::dataset::{AttributeName, UserId};
use recuse_core::erasure::Overrides;
use recuse_core::error::{Code, Error, Result};
use recuse_core::name::Name;
use serde::{Deserialize, Serialize};
use sqlx::any::AnyRow;
use uuid::Uuid;

use super::coverage::Scope;
use crate::db::columns::{Columns, json};
use crate::db::event::{Actor, EventKind, Subject};
use crate::db::paging::{Page, Period, Window};
use crate::db::transaction::ReadTransaction;
use crate::db::write::WriteTransaction;
use crate::failure::Failure;
use crate::models::modules::ModuleRecord;
use crate::upgrade::{stored_audit, without_retired_params};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantArray, Serialize, Deserialize,
)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Status {
    Queued,
    Training,
    Active,
    Failed,
    Withdrawn,
}

impl Status {
    pub fn is_pending(self) -> bool {
        matches!(self, Self::Queued | Self::Training)
    }
}

/// What covered users are served while no module is in force for them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Fallback {
    Popular,
}

/// What the caller asked for, apart from whom it covers.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = Ask))]
pub struct RequestSpec {
    /// `*` for a request that switches profiling off.
    pub attribute: AttributeName,
    #[serde(flatten)]
    pub overrides: Overrides,
    pub limits: Limits,
    pub until_active: Option<Fallback>,
    pub reason: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Request {
    pub id: Uuid,
    #[serde(flatten)]
    pub spec: RequestSpec,
    pub scope: Scope,
    /// Set if a sync filed it.
    pub source: Option<Name>,
    pub status: Status,
    /// The module in force for it; after a withdrawal, the last one that was.
    pub module_version: Option<i64>,
    pub error: Option<Error>,
    pub requested_by: Actor,
    pub created_at: DateTime<Utc>,
    pub activated_at: Option<DateTime<Utc>>,
    pub withdrawn_by: Option<Actor>,
    pub withdrawn_at: Option<DateTime<Utc>>,
    pub activated_revision: Option<i64>,
    pub withdrawn_revision: Option<i64>,
    #[serde(skip)]
    pub(crate) number: i64,
}

#[derive(Clone, Debug)]
pub struct RequestRecord {
    pub request: Request,
    /// The listed users, without those taken off or deleted; `None` if the scope is `everyone`.
    pub users: Option<Vec<UserId>>,
    /// How many of `users` are not stored.
    pub unknown_users: usize,
    /// How many more users are on it, whose ids went with their deletion.
    pub deleted_users: usize,
    /// The audit of its module, or of the module that missed its limits.
    pub audit: Option<Audit>,
}

#[derive(Debug, Default)]
pub struct RequestFilter {
    /// Requests that list this user, and those for everyone.
    pub user: Option<UserId>,
    /// With `user`: also the requests that they were taken off.
    pub with_removals: bool,
    pub attribute: Option<AttributeName>,
    pub status: Option<Status>,
    pub scope: Option<Scope>,
    pub until_active: Option<Fallback>,
    /// When the requests were filed.
    pub period: Period,
}

pub(crate) fn request(row: &AnyRow) -> Result<Request> {
    Ok(Request {
        number: row.field("number")?,
        id: row.parsed("id")?,
        spec: RequestSpec {
            attribute: row.parsed("attribute")?,
            overrides: without_retired_params(row, "choice")?,
            limits: row.json("limits")?,
            until_active: row.maybe_parsed("until_active")?,
            reason: row.field("reason")?,
        },
        scope: row.parsed("scope")?,
        source: row.maybe_parsed("source")?,
        status: row.parsed("status")?,
        module_version: row.field("module_version")?,
        error: row.maybe_json("error")?,
        requested_by: Actor(row.field("requested_by")?),
        created_at: row.time("created_at")?,
        activated_at: row.maybe_time("activated_at")?,
        withdrawn_by: row.field::<Option<String>>("withdrawn_by")?.map(Actor),
        withdrawn_at: row.maybe_time("withdrawn_at")?,
        activated_revision: row.field("activated_revision")?,
        withdrawn_revision: row.field("withdrawn_revision")?,
    })
}

impl Request {
    /// The cursor of the page that starts after this request.
    pub fn cursor(&self) -> String {
        self.number.to_string()
    }

    pub(crate) fn subject(&self) -> Subject {
        Subject { request_id: Some(self.id), attribute: Some(self.spec.attribute.clone()), ..Subject::default() }
    }
}

impl ReadTransaction {
    pub async fn request(&mut self, id: Uuid) -> Result<Request> {
        let found = self.first(sql!("SELECT * FROM requests WHERE id = $1", id.to_string()), request).await?;
        found.ok_or_else(|| Code::NotFound.because(format!("there is no unlearning request {id}")))
    }

    pub async fn record(&mut self, request: Request) -> Result<RequestRecord> {
        let text = "SELECT COALESCE(audit, rejected_audit) AS audit
                    FROM requests LEFT JOIN modules ON version = module_version WHERE number = $1";
        let audit = self.first(sql!(text, request.number), stored_audit).await?.flatten();
        let users = self.listed_users(&request).await?;
        let unknown_users = self.unknown_among(users.as_deref().unwrap_or_default()).await?.len();
        let text = "SELECT COUNT(*) FROM coverage WHERE request = $1 AND removal IS NULL AND user_id IS NULL";
        let deleted_users = self.one(sql!(text, request.number)).await?.field::<i64>(0)? as usize;
        Ok(RequestRecord { request, users, unknown_users, deleted_users, audit })
    }

    /// The users on a request, without those taken off or deleted; `None` if it covers everyone.
    pub async fn listed_users(&mut self, request: &Request) -> Result<Option<Vec<UserId>>> {
        match request.scope {
            Scope::Everyone => Ok(None),
            Scope::Users => self.users_listed_on(request.number).await.map(Some),
        }
    }

    pub async fn requests(&mut self, filter: &RequestFilter, window: Window) -> Result<Page<Request>> {
        // Spelt out for each case, since `$1 IS NULL OR ..` would keep both planners off the indexes.
        let covering = match filter.user {
            None => "CAST($1 AS TEXT) IS NULL AND $2 >= 0",
            Some(_) => {
                concat!(
                    "number IN (SELECT request FROM coverage WHERE digest IN ",
                    ids_of!("$1"),
                    " AND ($2 = 1 OR removal IS NULL)
                    UNION SELECT number FROM requests WHERE scope = 'everyone')"
                )
            }
        };
        let text = format!(
            "SELECT * FROM requests WHERE {covering} AND attribute = COALESCE($3, attribute)
             AND status = COALESCE($4, status) AND scope = COALESCE($5, scope) AND created_at >= $6 AND created_at < $7
             AND (CAST($8 AS TEXT) IS NULL OR until_active = $8)"
        );
        let [since, until] = filter.period.bounds();
        let query = sql!(
            window.over(&text, "number"),
            filter.user.as_ref().map(|user| user.digest().to_string()),
            i64::from(filter.with_removals),
            filter.attribute.as_ref().map(AttributeName::as_str),
            filter.status.map(|status| status.to_string()),
            filter.scope.map(|scope| scope.to_string()),
            since,
            until,
            filter.until_active.map(|fallback| fallback.to_string()),
        );
        self.page(query, window, request).await
    }

    /// The failed requests, other than a sync's, that `retry` asks for again in full.
    pub async fn earlier_tries(&mut self, retry: &Request) -> Result<Vec<Request>> {
        let text = "SELECT * FROM requests WHERE status = 'failed' AND attribute = $1 AND scope = $2 AND number < $3 AND source IS NULL
            AND NOT EXISTS (SELECT 1 FROM coverage AS old WHERE old.request = requests.number AND old.removal IS NULL
                AND NOT EXISTS (SELECT 1 FROM coverage WHERE request = $3 AND digest = old.digest AND removal IS NULL))";
        self.all(sql!(text, retry.spec.attribute.as_str(), retry.scope.to_string(), retry.number), request).await
    }

    pub async fn queued_alike(&mut self, spec: &RequestSpec) -> Result<Vec<Request>> {
        let text = "SELECT * FROM requests WHERE status = 'queued' AND attribute = $1 AND choice = $2 AND limits = $3";
        self.all(sql!(text, spec.attribute.as_str(), json(&spec.overrides), json(&spec.limits)), request).await
    }

    /// The different terms of an attribute's active requests.
    pub async fn terms_in_force(&mut self, attribute: &AttributeName) -> Result<Vec<Terms>> {
        let text = "SELECT DISTINCT limits, choice FROM requests WHERE status = 'active' AND attribute = $1 ORDER BY limits, choice";
        let terms = |row: &AnyRow| Ok(Terms::of(&without_retired_params(row, "choice")?, row.json("limits")?));
        self.all(sql!(text, attribute.as_str()), terms).await
    }

    pub async fn request_statuses(&mut self) -> Result<Vec<(Uuid, Status)>> {
        self.all(sql!("SELECT id, status FROM requests"), |row| Ok((row.parsed("id")?, row.parsed("status")?))).await
    }

    pub async fn request_counts(&mut self) -> Result<Vec<(Status, i64)>> {
        let text = "SELECT status, COUNT(*) AS count FROM requests GROUP BY status";
        self.all(sql!(text), |row| Ok((row.parsed("status")?, row.field("count")?))).await
    }
}

impl WriteTransaction {
    /// Activates a request, and returns it updated. `module` is `None` only for one that switches profiling off.
    pub async fn activate_request(&mut self, pending: &Request, module: Option<&ModuleRecord>) -> Result<Request> {
        let (module_version, model_version) = module.map(|module| (module.version, module.model_version)).unzip();
        let text = "UPDATE requests SET status = 'active', module_version = $2, activated_at = $3,
                    activated_revision = $4, changed_revision = $4 WHERE number = $1 RETURNING *";
        let query = sql!(text, pending.number, module_version, self.now, self.revision);
        let active = self.all(query, request).await?.remove(0);
        self.log(EventKind::RequestActivated, Subject { module_version, model_version, ..active.subject() });
        Ok(active)
    }

    pub async fn fail_request(&mut self, request: &Request, failure: &Failure) -> Result<()> {
        let text = "UPDATE requests SET status = 'failed', error = $2, rejected_audit = $3 WHERE number = $1";
        self.run(sql!(text, request.number, json(&failure.error), failure.audit.as_ref().map(json))).await?;
        self.log(EventKind::RequestFailed, request.subject());
        Ok(())
    }

    /// Withdraws a request and cancels its job, so that the worker can no longer publish. Idempotent.
    pub async fn withdraw_request(&mut self, request: &Request) -> Result<()> {
        self.withdraw(request, None).await
    }

    /// Withdraws a failed request in favour of its retry.
    pub async fn replace_request(&mut self, failed: &Request, retry: &Request) -> Result<()> {
        self.withdraw(failed, Some(format!("replaced by request {}", retry.id))).await
    }

    async fn withdraw(&mut self, request: &Request, detail: Option<String>) -> Result<()> {
        let text = "UPDATE requests SET status = 'withdrawn', withdrawn_by = $2, withdrawn_at = $3,
                    withdrawn_revision = $4, changed_revision = $4 WHERE number = $1 AND status <> 'withdrawn' RETURNING *";
        let query = sql!(text, request.number, self.actor.0.clone(), self.now, self.revision);
        if let Some(request) = self.first(query, self::request).await? {
            self.cancel_job(request.id).await?;
            self.log(
                EventKind::RequestWithdrawn,
                Subject { module_version: request.module_version, detail, ..request.subject() },
            );
        }
        Ok(())
    }
}
