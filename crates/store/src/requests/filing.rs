//! Stores a new request in two steps, so that its users can be written before the revision lock is taken.

use recuse_core::error::Result;
use recuse_core::name::Name;
use sqlx::any::AnyRow;
use uuid::Uuid;

use super::coverage::{Listing, Scope};
use super::lifecycle::{Request, RequestSpec, request};
use crate::db::columns::{Columns, json};
use crate::db::event::EventKind;
use crate::db::transaction::ReadTransaction;
use crate::db::write::WriteTransaction;
use crate::idempotency::Idempotency;

pub struct NewRequest<'a> {
    pub id: Uuid,
    /// From [`WriteTransaction::reserve_requests`].
    pub number: i64,
    pub spec: &'a RequestSpec,
    /// `None` is everyone. It holds no user twice.
    pub listings: Option<&'a [Listing<'a>]>,
    pub source: Option<&'a Name>,
}

pub struct StagedRequest {
    /// As it stands before it is filed, without its time.
    pub request: Request,
    /// The newest revision when its users were written, unless the revision lock was held.
    since: Option<i64>,
}

impl ReadTransaction {
    /// The request filed earlier under this key, if any. Fails if its body was different.
    pub async fn replay(&mut self, idempotency: &Idempotency) -> Result<Option<Request>> {
        let same = |row: &AnyRow| idempotency.check_same(row.field("fingerprint")?).and_then(|()| request(row));
        let Idempotency { key, fingerprint, unscoped_key } = idempotency;
        let text = "SELECT * FROM requests WHERE idempotency_key = $1 OR idempotency_key = $2 AND fingerprint = $3";
        self.first(sql!(text, key, unscoped_key, fingerprint), same).await
    }
}

impl WriteTransaction {
    /// Takes `count` numbers for requests, and returns the first. Needs the revision lock.
    pub async fn reserve_requests(&mut self, count: usize) -> Result<i64> {
        Ok(self.take("requests", count).await? + 1)
    }

    /// Writes a request and its users. This is the slow part of filing it, and needs no lock.
    pub async fn stage_request(&mut self, new: NewRequest<'_>) -> Result<StagedRequest> {
        let NewRequest { id, number, spec, listings, source } = new;
        let since = if self.holds_revision { None } else { Some(self.state().await?.revision) };
        let query = sql!(
            "INSERT INTO requests (number, id, attribute, scope, status, choice, limits, until_active, reason, requested_by, source,
                fingerprint, created_at, created_revision, changed_revision)
            VALUES ($1, $2, $3, $4, 'queued', $5, $6, $7, $8, $9, $10, '', 0, 0, 0) RETURNING *",
            number,
            id.to_string(),
            spec.attribute.as_str(),
            listings.map_or(Scope::Everyone, |_| Scope::Users).to_string(),
            json(&spec.overrides),
            json(&spec.limits),
            spec.until_active.map(|fallback| fallback.to_string()),
            spec.reason.clone(),
            self.actor.0.clone(),
            source.map(Name::as_str),
        );
        let request = request(&self.one(query).await?)?;
        let deleted = self.list_users(number, listings.unwrap_or_default()).await?;
        if spec.reason.as_ref().is_some_and(|reason| deleted.iter().any(|user| user.stands_in(reason))) {
            self.run(sql!("UPDATE requests SET reason = NULL WHERE number = $1", number)).await?;
        }
        self.hash_listed_early(id).await?;
        Ok(StagedRequest { request, since })
    }

    /// Files a staged request, as `queued`.
    pub async fn add_request(&mut self, staged: StagedRequest, idempotency: Option<&Idempotency>) -> Result<Request> {
        self.lock_requests().await?;
        if let Some(since) = staged.since {
            // A deletion since then has not seen these rows.
            for deletion in self.deletions_since(since).await? {
                let text = "UPDATE coverage SET user_id = NULL WHERE request = $1 AND digest = $2";
                self.run(sql!(text, staged.request.number, deletion.record.digest.to_string())).await?;
            }
        }
        let query = sql!(
            "UPDATE requests SET created_at = $2, created_revision = $3, changed_revision = $3, idempotency_key = $4, fingerprint = $5
            WHERE number = $1 RETURNING *",
            staged.request.number,
            self.now,
            self.revision,
            idempotency.map(|hashes| hashes.key.as_str()),
            idempotency.map_or("", |hashes| &hashes.fingerprint),
        );
        let request = request(&self.one(query).await?)?;
        self.log(EventKind::RequestReceived, request.subject());
        Ok(request)
    }
}
