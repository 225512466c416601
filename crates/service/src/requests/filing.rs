//! Filing, settling and withdrawing unlearning requests.

use itertools::Itertools;
use recuse_core::dataset::UserId;
use recuse_core::error::{Code, Result};
use recuse_store::{
    Actor, Fallback, Idempotency, JobStatus, Lane, Listing, NewRequest, Request, RequestFilter, RequestSpec, Scope,
    Status, Store, Window,
};
use uuid::Uuid;

use super::start::{Outlook, replace_earlier_tries};
use crate::modules::missing_sets;
use crate::queue::check_erasable;

pub const MAX_LISTED_USERS: usize = 100_000;
/// A request with more users than this, or for everyone, writes and reads them before it takes the lock that other requests wait for.
const MAX_USERS_UNDER_LOCK: usize = 1000;
const MAX_REASON_CHARS: usize = 2000;

pub enum Filed {
    New(Uuid),
    Replayed(Uuid),
}

/// A request that has been checked, and not yet stored.
pub struct Submission {
    spec: RequestSpec,
    /// Sorted and deduplicated; `None` is everyone.
    users: Option<Vec<UserId>>,
    /// Whether the caller left `until_active` to the default.
    takes_default: bool,
    replaces: Option<Uuid>,
}

impl Submission {
    pub fn new(spec: RequestSpec, mut users: Option<Vec<UserId>>) -> Result<Self> {
        if let Some(users) = &mut users {
            if !(1..=MAX_LISTED_USERS).contains(&users.len()) {
                return Err(Code::InvalidField.because(format!(
                    "users: expected 1 to {MAX_LISTED_USERS} ids, not {}; leave it out to cover everyone",
                    users.len()
                )));
            }
            users.sort();
            users.dedup();
        }
        check_erasable(&spec.attribute)?;
        check_reason(spec.reason.as_deref())?;
        spec.limits.validate()?;
        Ok(Self { spec, users, takes_default: false, replaces: None })
    }

    /// For a caller who did not say what to serve until it is active: listed users then get the popular list.
    pub fn with_default_fallback(self) -> Self {
        Self { takes_default: true, ..self }
    }

    /// `failed` is withdrawn as this one is filed.
    pub fn replacing(self, failed: Option<Uuid>) -> Self {
        Self { replaces: failed, ..self }
    }
}

pub(super) fn check_reason(reason: Option<&str>) -> Result<()> {
    if reason.is_some_and(|text| text.chars().count() > MAX_REASON_CHARS || text.contains('\0')) {
        return Err(Code::InvalidField.because(format!("reason: at most {MAX_REASON_CHARS} characters, and no NUL")));
    }
    Ok(())
}

/// Files a request. If its idempotency `key` was used before, returns the earlier request instead.
pub async fn file(store: &Store, actor: &Actor, submission: &Submission, key: Option<&str>) -> Result<Filed> {
    let spec = &submission.spec;
    let users = submission.users.as_deref();
    let idempotency = key.map(|key| Idempotency::new(actor, key, spec, users));
    let by_default = (submission.takes_default && users.is_some()).then_some(Fallback::Popular);
    let spec = &RequestSpec { until_active: spec.until_active.or(by_default), ..spec.clone() };
    let listings = users.map(|users| users.iter().map(Listing::of).collect_vec());

    let mut write = store.write(actor).await?;
    let number = write.reserve_requests(1).await?;
    if users.is_none_or(|users| users.len() > MAX_USERS_UNDER_LOCK) {
        write.commit().await?;
        write = store.stage(actor).await?;
    }
    let new = NewRequest { id: Uuid::new_v4(), number, spec, listings: listings.as_deref(), source: None };
    let staged = write.stage_request(new).await?;
    let outlook = Outlook::of(&mut write, &staged.request).await;

    write.lock_requests().await?;
    if let Some(idempotency) = &idempotency
        && let Some(first) = write.replay(idempotency).await?
    {
        return Ok(Filed::Replayed(first.id));
    }
    let request = write.add_request(staged, idempotency.as_ref()).await?;
    let request = outlook.start(&mut write, &request, |_| false).await?;
    if let Some(id) = submission.replaces {
        let failed = write.request(id).await?;
        if failed.status != Status::Failed || failed.spec.attribute != spec.attribute {
            let detail = format!(
                "replaces: request {id} is {}, and for `{}`; only a failed one for the same attribute is replaced",
                failed.status, failed.spec.attribute
            );
            return Err(Code::InvalidField.because(detail));
        }
        write.replace_request(&failed, &request).await?;
    }
    replace_earlier_tries(&mut write, &request).await?;
    write.commit().await?;
    Ok(Filed::New(request.id))
}

/// Takes numbers for requests that will be staged, in a transaction of its own. Returns the first.
pub(super) async fn reserve_numbers(store: &Store, actor: &Actor, count: usize) -> Result<i64> {
    let mut write = store.write(actor).await?;
    let first = write.reserve_requests(count).await?;
    write.commit().await?;
    Ok(first)
}

pub async fn withdraw(store: &Store, actor: &Actor, id: Uuid) -> Result<()> {
    let mut write = store.write(actor).await?;
    let request = write.request(id).await?;
    write.withdraw_request(&request).await?;
    write.commit().await
}

/// Whether a set of a request's users still waits for its eraser, as after a withdrawal. One that has failed waits for nothing.
pub async fn is_fitting_for(store: &Store, request: &Request) -> Result<bool> {
    let mut read = store.read().await?;
    let mut missing = missing_sets(&mut read, Some(request)).await?;
    if let Some(job) = read.newest_job(Lane::Sets).await?.filter(|job| job.status == JobStatus::Failed) {
        missing.retain(|set| !job.task.sets().contains(set));
    }
    Ok(!missing.is_empty())
}

/// Takes a person off a request, under all their ids, and returns the others for its attribute that still cover them.
/// Idempotent. A request that is left with no users is withdrawn.
pub async fn remove_user(store: &Store, actor: &Actor, id: Uuid, user: &UserId) -> Result<Vec<Uuid>> {
    // A sync under way may be changing the same rows.
    let is_synced = store.read().await?.request(id).await?.source.is_some();
    let mut write = if is_synced { store.relist(actor).await? } else { store.write(actor).await? };
    write.lock_requests().await?;
    let request = write.request(id).await?;
    if request.scope == Scope::Everyone {
        let detail =
            "this request covers everyone, so no one user can be taken off it; withdraw it and list the others";
        return Err(Code::WrongScope.because(detail));
    }
    if write.receipt(&request, user).await?.is_none() {
        return Err(Code::NotFound.because(format!("the request {} does not list this user", request.id)));
    }
    if request.withdrawn_at.is_none() {
        let digests = write.person_ids(user.digest()).await?.digests();
        let staged = write.stage_removal(&request, &digests).await?;
        write.remove_users(staged).await?;
    }

    let filter =
        RequestFilter { user: Some(user.clone()), attribute: Some(request.spec.attribute), ..RequestFilter::default() };
    let mut others = write.requests(&filter, Window::ALL).await?.items;
    others.retain(|other| match other.status {
        Status::Queued | Status::Training | Status::Active => true,
        Status::Failed => other.spec.until_active.is_some(),
        Status::Withdrawn => false,
    });
    write.commit().await?;
    Ok(others.iter().map(|other| other.id).collect())
}
