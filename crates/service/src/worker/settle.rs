//! The transaction that ends a job, and the requests that hang on it.

use recuse_core::error::{Code, Result};
use recuse_store::{ActiveModules, Failure, Job, Lease, Request, RequestSpec, Task, WriteTransaction};
use uuid::Uuid;

use crate::modules::{Build, Change, Step, publish};
use crate::requests::{Need, as_last_audited, need, replace_earlier_tries};

/// What is left of a job's work.
enum Remaining {
    /// The work is done. Holds the version of the module that the job made current, if any.
    Nothing(Option<i64>),
    /// A change to build and publish, with the request that needs it, if any.
    Change(Change, Option<Box<Request>>),
}

/// Finishes the job, with `build` if need be, or says what must be built first. `write` must hold the lease.
pub async fn settle(mut write: WriteTransaction, lease: &Lease, build: Option<&Build>) -> Result<Step<()>, Failure> {
    let module_version = match remaining(&mut write, &lease.job).await? {
        Remaining::Nothing(module_version) => module_version,
        Remaining::Change(change, request) => {
            let Some(build) = build else { return Ok(Step::Build(change)) };
            if let Task::Retrain { .. } = lease.job.task {
                build.check_still_erased()?;
            }
            let Some(active_modules) = publish(&mut write, build).await? else { return Ok(Step::Build(change)) };
            if let Some(request) = &request {
                let active =
                    write.activate_request(request, Some(&active_modules.modules[&request.spec.attribute])).await?;
                replace_earlier_tries(&mut write, &active).await?;
            }
            module_of(&change, &active_modules)
        }
    };

    write.finish_job(lease, Ok(module_version)).await?;
    write.commit().await?;
    Ok(Step::Done(()))
}

async fn remaining(write: &mut WriteTransaction, job: &Job) -> Result<Remaining, Failure> {
    let change = match job.task.clone() {
        Task::Unlearn => return remaining_for_request(write, job.id).await,
        Task::TrainModule { attribute, overrides, limits } => Change::TrainModule { attribute, overrides, limits },
        Task::ActivateModule { version } => Change::ActivateModule(version),
        Task::ActivateModel { version } => Change::ActivateModel(version),
        Task::Audit { .. } | Task::AuditCombination { .. } => return Ok(Remaining::Nothing(None)),
        Task::Retrain { version, .. } => match write.job(job.id).await?.model_version {
            Some(new) if write.state().await?.model_version == Some(version) => Change::ActivateModel(new),
            _ => return Err(Code::WrongModel.because("another model went live meanwhile, and it stays").into()),
        },
        Task::TrainModel { activate, .. } => match write.job(job.id).await?.model_version {
            Some(version) if activate => Change::ActivateModel(version),
            _ => return Ok(Remaining::Nothing(None)),
        },
    };
    Ok(Remaining::Change(change, None))
}

/// What a request's job still has to do. If a suitable module arrived meanwhile, activates the request at once.
async fn remaining_for_request(write: &mut WriteTransaction, id: Uuid) -> Result<Remaining, Failure> {
    let request = write.request(id).await?;
    match need(&as_last_audited(write).await?, &request.spec) {
        Need::Reuse(module) => {
            let active = write.activate_request(&request, Some(module)).await?;
            replace_earlier_tries(write, &active).await?;
            Ok(Remaining::Nothing(Some(module.version)))
        }
        Need::Train => {
            let RequestSpec { attribute, overrides, limits, .. } = request.spec.clone();
            let change = Change::TrainModule { attribute, overrides: overrides.into(), limits };
            Ok(Remaining::Change(change, Some(request.into())))
        }
        Need::Fail(failure) => Err(failure),
        Need::Refuse(error) => Err(error.into()),
    }
}

/// The module that `change` made current.
fn module_of(change: &Change, active_modules: &ActiveModules) -> Option<i64> {
    match change {
        Change::TrainModule { attribute, .. } => Some(active_modules.modules[attribute].version),
        Change::ActivateModule(version) => Some(*version),
        Change::ActivateModel(_) => None,
    }
}

pub async fn record_failure(write: &mut WriteTransaction, lease: &Lease, failure: &Failure) -> Result<()> {
    if let Task::Unlearn = lease.job.task {
        let request = write.request(lease.job.id).await?;
        write.fail_request(&request, failure).await?;
        // Fits are deterministic, so identical queued requests would miss the same limit. Fail them without a fit.
        if failure.error.code == Code::LimitNotMet {
            for twin in write.queued_alike(&request.spec).await? {
                write.fail_request(&twin, failure).await?;
                write.cancel_job(twin.id).await?;
            }
        }
    }
    write.finish_job(lease, Err(failure)).await
}
