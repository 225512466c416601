//! What becomes of a new request, given the modules that there are.

use recuse_core::audit::{Limits, check_limits, check_reduced};
use recuse_core::error::{Code, Error, Result};
use recuse_store::{
    ActiveModules, Failure, ModuleRecord, ReadTransaction, Request, RequestSpec, Status, Task, WriteTransaction,
};

use crate::modules::room_for;
use crate::queue::check_trainable;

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
    let newest = read.newest_audits(active_modules.model()?).await?;
    for module in active_modules.modules.values_mut() {
        module.audit = newest.of_module(module).clone();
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

/// The state in which a request starts.
pub(super) enum Start {
    /// With the module that it uses. A request that switches profiling off needs none.
    Active(Option<Box<ModuleRecord>>),
    Queued,
    Failed(Failure),
}

impl Start {
    /// An error is a refusal: the request is not to be stored.
    pub async fn of(read: &mut ReadTransaction, spec: &RequestSpec) -> Result<Self> {
        if spec.attribute.is_everything() {
            return Ok(Self::Active(None));
        }
        match need(&as_last_audited(read).await?, spec) {
            Need::Reuse(module) => Ok(Self::Active(Some(module.clone().into()))),
            Need::Train => check_trainable(read, &spec.attribute).await.map(|()| Self::Queued),
            Need::Fail(failure) => Ok(Self::Failed(failure)),
            Need::Refuse(error) => Err(error),
        }
    }

    /// Like `of`, but a refusal that `is_kept` accepts becomes a failure, so that the request's users get the popular list.
    pub async fn or_failed(read: &mut ReadTransaction, spec: &RequestSpec, is_kept: fn(Code) -> bool) -> Result<Self> {
        match Self::of(read, spec).await {
            Err(refusal) if is_kept(refusal.code) => Ok(Self::Failed(refusal.into())),
            start => start,
        }
    }

    /// Takes a request that has just been added to this state, and returns it as it is then.
    pub async fn apply(&self, write: &mut WriteTransaction, request: &Request) -> Result<Request> {
        match self {
            Self::Active(module) => return write.activate_request(request, module.as_deref()).await,
            // However long the queue is: an objection is never refused for load.
            Self::Queued => write.add_job(request.id, &Task::Unlearn).await?,
            Self::Failed(failure) => write.fail_request(request, failure).await?,
        }
        write.request(request.id).await
    }
}

/// Withdraws the failed requests that `retry` repeats, unless their users would lose the popular list while it waits.
pub(crate) async fn replace_earlier_tries(write: &mut WriteTransaction, retry: &Request) -> Result<()> {
    let protects = retry.status == Status::Active || retry.spec.until_active.is_some();
    for failed in write.earlier_tries(retry).await? {
        if retry.source.is_none() && (protects || failed.spec.until_active.is_none()) {
            write.replace_request(&failed, retry).await?;
        }
    }
    Ok(())
}
