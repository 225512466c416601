//! Filing, settling and withdrawing unlearning requests.

use recuse_core::audit::check_limits;
use recuse_core::dataset::UserId;
use recuse_core::error::{Code, Error, Result};
use recuse_store::{
    ActiveModules, Actor, Failure, ModuleRecord, RequestFilter, RequestRecord, RequestSpec, Scope, Status, Store, Task,
    Window,
};
use uuid::Uuid;

use super::plan::room_for;
use super::queue::{add_job, check_trainable};

pub const MAX_LISTED_USERS: usize = 100_000;
const MAX_REASON_CHARS: usize = 2000;

/// What a request needs, given the modules there are.
pub(super) enum Need<'a> {
    Reuse(&'a ModuleRecord),
    Train,
    /// The module in force is not good enough for this request, and others rely on it.
    Fail(Failure),
    Refuse(Error),
}

pub(super) fn need<'a>(active_modules: &'a ActiveModules, spec: &RequestSpec) -> Need<'a> {
    let Some(module) = active_modules.modules.get(&spec.attribute) else {
        return room_for(active_modules, &spec.attribute).map_or_else(Need::Refuse, |()| Need::Train);
    };
    let name = &module.attribute;
    let version = module.version;
    match (spec.overrides.admits(&module.config), check_limits(&[spec.limits], &module.audit, &[])) {
        // It has no decoys, and may have been weakened for another request's limit.
        _ if !module.in_force && module.config.is_of_format_1() => Need::Train,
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
    /// In force at once, with a module that was there already.
    Active(Box<RequestRecord>),
    New(Uuid),
    Replayed(Uuid),
}

/// A request that has been checked, and not yet stored.
pub struct Submission {
    spec: RequestSpec,
    /// Sorted, and each once; `None` is everyone.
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
        if spec.reason.as_ref().is_some_and(|text| text.chars().count() > MAX_REASON_CHARS || text.contains('\0')) {
            return Err(
                Code::InvalidField.because(format!("reason: at most {MAX_REASON_CHARS} characters, and no NUL"))
            );
        }
        spec.limits.validate()?;
        Ok(Self { spec, users })
    }
}

/// A submission with the idempotency `key` of an earlier one files nothing.
pub async fn file(store: &Store, actor: &Actor, submission: &Submission, key: Option<&str>) -> Result<Filed> {
    let spec = &submission.spec;
    let users = submission.users.as_deref();
    let mut write = store.write(actor).await?;
    if let Some(key) = key
        && let Some(first) = write.replay(key, spec, users).await?
    {
        return Ok(Filed::Replayed(first.id));
    }

    let active_modules = write.active_modules().await?;
    active_modules.model()?;
    let request = write.add_request(spec, users, key).await?;
    match need(&active_modules, spec) {
        Need::Reuse(module) => {
            let request = write.activate_request(&request, module).await?;
            write.commit().await?;
            let record = RequestRecord { request, users: users.map(Vec::from), audit: Some(module.audit.clone()) };
            return Ok(Filed::Active(record.into()));
        }
        Need::Fail(failure) => write.fail_request(&request, &failure).await?,
        Need::Refuse(error) => return Err(error),
        Need::Train => {
            check_trainable(&mut write, &spec.attribute).await?;
            add_job(&mut write, request.id, &Task::Unlearn).await?;
        }
    }
    write.commit().await?;
    Ok(Filed::New(request.id))
}

pub async fn withdraw(store: &Store, actor: &Actor, id: Uuid) -> Result<()> {
    let mut write = store.write(actor).await?;
    let request = write.request(id).await?;
    write.withdraw_request(&request).await?;
    write.commit().await
}

/// Takes a user off a request, and returns the others for its attribute that still cover them.
/// Repeatable. A request that is left with nobody is withdrawn.
pub async fn remove_user(store: &Store, actor: &Actor, id: Uuid, user: &UserId) -> Result<Vec<Uuid>> {
    let mut write = store.write(actor).await?;
    let request = write.request(id).await?;
    if request.scope == Scope::Everyone {
        let detail =
            "this request covers everyone, so no one user can be taken off it; withdraw it and list the others";
        return Err(Code::WrongScope.because(detail));
    }
    if !write.was_listed(&request, user).await? {
        return Err(Code::NotFound.because(format!("the request {} does not list this user", request.id)));
    }
    if request.withdrawn_at.is_none() {
        write.remove_user(&request, user).await?;
        if !write.lists_anyone(&request).await? {
            write.withdraw_request(&request).await?;
        }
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
