//! Checks jobs and adds them to the queue.

use recuse_core::dataset::{AttributeName, Census};
use recuse_core::error::{Code, Result};
use recuse_store::{Actor, ReadTransaction, Store, Task};
use uuid::Uuid;

use crate::modules::{check_same_model, room_for};

/// For each lane but that of the requests. A longer queue means that no worker is running.
const MAX_QUEUED: i64 = 100;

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
