//! Filing, settling and withdrawing unlearning requests.

use recuse_core::audit::{Limits, check_limits, check_reduced};
use recuse_core::dataset::UserId;
use recuse_core::error::{Code, Error, Result};
use recuse_core::name::Name;
use recuse_store::{
    ActiveModules, Actor, Failure, Listing, ModuleRecord, ReadTransaction, Request, RequestFilter, RequestSpec, Scope,
    Status, Store, Task, Window, WriteTransaction,
};
use uuid::Uuid;

use crate::modules::room_for;
use crate::queue::{add_job, check_trainable};

pub const MAX_LISTED_USERS: usize = 100_000;
const MAX_REASON_CHARS: usize = 2000;

/// What a request needs, given the modules there are.
pub(crate) enum Need<'a> {
    Reuse(&'a ModuleRecord),
    Train,
    /// The module in force is not good enough for this request, and others rely on it.
    Fail(Failure),
    Refuse(Error),
}

/// The active modules, each with its newest audit in place of its own. A new request is held to that.
pub(crate) async fn as_last_audited(read: &mut ReadTransaction) -> Result<ActiveModules> {
    let mut active_modules = read.active_modules().await?;
    for record in read.newest_audits(active_modules.model()?).await? {
        let module = active_modules.modules.get_mut(&record.attribute);
        if let Some(module) = module.filter(|module| record.modules.0 == [module.version]) {
            module.audit = record.audit;
        }
    }
    Ok(active_modules)
}

pub(crate) fn need<'a>(active_modules: &'a ActiveModules, spec: &RequestSpec) -> Need<'a> {
    let Some(module) = active_modules.modules.get(&spec.attribute) else {
        return room_for(active_modules, &spec.attribute).map_or_else(Need::Refuse, |()| Need::Train);
    };
    let name = &module.attribute;
    let version = module.version;
    let mut checked = check_limits(&[spec.limits], &module.audit, &[]);
    if spec.overrides.method.is_none() && spec.limits == Limits::default() {
        checked = checked.and_then(|()| check_reduced(&module.audit));
    }
    match (spec.overrides.admits(&module.config), checked) {
        (true, Ok(())) => Need::Reuse(module),
        _ if !module.in_force => Need::Train,
        (false, _) => Need::Refuse(Code::ModuleConflict.because(format!(
            "module {version} is in force for `{name}` with {}; leave out `method` and `params` to use it, or \
             replace it with POST /v1/modules",
            module.config
        ))),
        (true, Err(error)) => {
            let detail =
                format!("{error}. Module {version} is in force for `{name}`, and POST /v1/modules replaces it");
            Need::Fail(Failure { error: Error { detail, ..error }, audit: Some(Box::new(module.audit.clone())) })
        }
    }
}

pub enum Filed {
    New(Uuid),
    Replayed(Uuid),
}

/// A request that has been checked, and not yet stored.
pub struct Submission {
    spec: RequestSpec,
    /// Sorted and deduplicated; `None` is everyone.
    users: Option<Vec<UserId>>,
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
        check_reason(spec.reason.as_deref())?;
        spec.limits.validate()?;
        Ok(Self { spec, users })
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
    let mut write = store.write(actor).await?;
    if let Some(key) = key
        && let Some(first) = write.replay(key, spec, users).await?
    {
        return Ok(Filed::Replayed(first.id));
    }

    let listings: Option<Vec<_>> =
        users.map(|users| users.iter().map(|user| Listing { user, receipt: None }).collect());
    let request = add(&mut write, spec, listings.as_deref(), key, None).await?;
    write.commit().await?;
    Ok(Filed::New(request.id))
}

/// Stores a request. Activates it at once if a suitable module exists, and otherwise queues a job or fails it.
pub(super) async fn add(
    write: &mut WriteTransaction,
    spec: &RequestSpec,
    listings: Option<&[Listing<'_>]>,
    key: Option<&str>,
    source: Option<&Name>,
) -> Result<Request> {
    let active_modules = as_last_audited(write).await?;
    let request = write.add_request(spec, listings, key, source).await?;
    let refusal = match need(&active_modules, spec) {
        Need::Reuse(module) => return write.activate_request(&request, Some(module)).await,
        Need::Fail(failure) => return write.fail_request(&request, &failure).await.map(|()| request),
        Need::Refuse(error) => error,
        Need::Train => match check_trainable(write, &spec.attribute).await {
            Ok(()) => return add_job(write, request.id, &Task::Unlearn).await.map(|_| request),
            Err(error) => error,
        },
    };

    // Trouble with one attribute must not refuse a sync's other objections. These users get the popular list meanwhile.
    if source.is_some() && matches!(refusal.code, Code::TooFewLabels | Code::TooManyAttributes) {
        write.fail_request(&request, &refusal.into()).await?;
        return write.request(request.id).await;
    }
    Err(refusal)
}

pub async fn withdraw(store: &Store, actor: &Actor, id: Uuid) -> Result<()> {
    let mut write = store.write(actor).await?;
    let request = write.request(id).await?;
    write.withdraw_request(&request).await?;
    write.commit().await
}

/// Takes a user off a request, and returns the others for its attribute that still cover them.
/// Idempotent. A request that is left with no users is withdrawn.
pub async fn remove_user(store: &Store, actor: &Actor, id: Uuid, user: &UserId) -> Result<Vec<Uuid>> {
    let mut write = store.write(actor).await?;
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
        write.remove_users(&request, &[user.digest()]).await?;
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
