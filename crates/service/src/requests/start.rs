//! What becomes of a new request: it is active at once, waits for a job, or has failed.

use recuse_core::error::{Code, Result};
use recuse_store::{
    Failure, ModuleRecord, ReadTransaction, Request, RolloutEnding, Scope, Status, Task, WriteTransaction,
};

use crate::modules::{Change, Plan};
use crate::queue::check_trainable;

/// What a staged request needs. Finding that out may read all its users, so it is done before the lock is taken.
pub(super) struct Outlook(Result<Option<Plan>, Failure>);

impl Outlook {
    pub async fn of(read: &mut ReadTransaction, request: &Request) -> Self {
        let attribute = &request.spec.attribute;
        let plan = async {
            // Switching profiling off needs no eraser.
            if attribute.is_everything() {
                return Ok(None);
            }
            let plan = Plan::read(read, &Change::Request(request.clone().into())).await?;
            if plan.missing.iter().any(|set| set.len() == 1) {
                check_trainable(read, attribute).await?;
            }
            Ok(Some(plan))
        };
        Self(plan.await)
    }

    /// Starts the request, which has just been added, and returns it as it is then. A missed limit is stored as a failure.
    /// Any other trouble is a refusal, unless `is_kept` accepts it: then it is a failure too, and `until_active` applies.
    pub async fn start(
        self,
        write: &mut WriteTransaction,
        request: &Request,
        is_kept: fn(Code) -> bool,
    ) -> Result<Request> {
        match self.0 {
            Ok(None) => return write.activate_request(request, None).await,
            Ok(Some(plan)) if plan.missing.is_empty() && plan.is_current(write).await? => {
                return activate(write, request, plan.found.modules.get(&request.spec.attribute)).await;
            }
            // However long the queue is: an objection is never refused for load.
            Ok(Some(_)) => write.add_job(request.id, &Task::Unlearn).await?,
            Err(failure) if failure.error.code == Code::LimitNotMet || is_kept(failure.error.code) => {
                write.fail_request(request, &failure).await?;
            }
            Err(refusal) => return Err(refusal.error),
        }
        write.request(request.id).await
    }
}

/// Puts a request in force. One for everyone ends a rollout of its attribute, which has no control arm left.
pub(crate) async fn activate(
    write: &mut WriteTransaction,
    request: &Request,
    module: Option<&ModuleRecord>,
) -> Result<Request> {
    if request.scope == Scope::Everyone
        && let Some(rollout) = write.open_rollout().await?
        && rollout.treatment.attribute() == Some(&request.spec.attribute)
    {
        write.end_rollout(&rollout, RolloutEnding::Adopted).await?;
    }
    write.activate_request(request, module).await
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
