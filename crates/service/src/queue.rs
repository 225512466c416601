//! Checks jobs and adds them to the queue.

use chrono::TimeDelta;
use recuse_core::dataset::{AttributeName, Census};
use recuse_core::error::{Code, Result};
use recuse_store::{Actor, JobStatus, ReadTransaction, Store, Task, WriteTransaction};
use uuid::Uuid;

use crate::modules::{check_same_model, room_for};

/// For each lane but that of the requests. A longer queue means that no worker is running.
const MAX_QUEUED: i64 = 100;
/// Erasers that could not be fitted are tried again after this long, or as soon as others are missing.
const RETRY_INTERVAL: TimeDelta = TimeDelta::hours(1);

/// Queues a task, unless it is already plain that it must fail.
pub async fn enqueue(store: &Store, actor: &Actor, task: &Task) -> Result<Uuid> {
    let mut write = store.write(actor).await?;
    let id = Uuid::new_v4();
    let active_modules = write.active_modules().await?;
    match task {
        Task::TrainModule { attribute, limits, .. } => {
            limits.validate()?;
            active_modules.model()?;
            check_trainable(&mut write, attribute).await?;
            room_for(&active_modules, attribute)?;
        }
        Task::ActivateModule { version } => check_same_model(&write.module(*version).await?, active_modules.model()?)?,
        Task::ActivateModel { version } => drop(write.model(*version).await?),
        Task::Audit { .. } => drop(active_modules.model()?),
        Task::TrainModel { .. } => {}
        Task::Unlearn | Task::Retrain { .. } | Task::FitSets { .. } | Task::PrepareRollout { .. } => {
            return Err(Code::Internal.because("only the service queues this job"));
        }
    }
    if write.has_queued(task.lane(), MAX_QUEUED).await? {
        let detail = format!("{MAX_QUEUED} such jobs are queued already; check that a worker is running");
        return Err(Code::Overloaded.because(detail));
    }
    write.add_job(id, task).await?;
    write.commit().await?;
    Ok(id)
}

/// Queues a fit that a worker has found missing, unless its lane is busy, or the lane's last job has lately failed at
/// the same. `is_same` is given that job's task.
pub(crate) async fn queue_fit(
    write: &mut WriteTransaction,
    task: &Task,
    is_same: impl Fn(&Task) -> bool,
) -> Result<()> {
    let is_due = write.newest_job(task.lane()).await?.is_none_or(|job| {
        let has_failed_alike = job.status == JobStatus::Failed && is_same(&job.task);
        job.finished_at.is_some_and(|at| !has_failed_alike || write.time() - at > RETRY_INTERVAL)
    });
    if is_due { write.add_job(Uuid::new_v4(), task).await } else { Ok(()) }
}

pub(crate) fn check_erasable(attribute: &AttributeName) -> Result<()> {
    let detail = "`*` stands for all profiling, which PUT /v1/users/{id}/profiling switches off";
    if attribute.is_everything() { Err(Code::UnknownAttribute.because(detail)) } else { Ok(()) }
}

/// Refuses an attribute that no module can be fitted for, before a job is queued only to fail.
pub(crate) async fn check_trainable(read: &mut ReadTransaction, attribute: &AttributeName) -> Result<()> {
    check_erasable(attribute)?;
    let record = read.attribute(attribute).await?;
    if !record.census.classes.is_empty() {
        return Ok(());
    }
    // Labels may have been added since they were counted.
    Census::take(attribute, &record.definition, &read.labels(attribute).await?).obstacle.map_or(Ok(()), Err)
}
