//! Opening and ending a rollout, and keeping it supplied with erasers.

use itertools::Itertools;
use recuse_core::error::{Code, Result};
use recuse_core::rollout::{Share, Treatment};
use recuse_store::{Actor, Lane, ReadTransaction, Rollout, RolloutEnding, RolloutStatus, Store, Task};
use uuid::Uuid;

use crate::modules::{Change, Plan, room_for};
use crate::queue::{check_erasable, check_trainable, queue_fit};

/// Stores a rollout, and queues the job that starts it.
pub async fn open(store: &Store, actor: &Actor, share: Share, treatment: &Treatment) -> Result<Uuid> {
    let mut write = store.write(actor).await?;
    let active_modules = write.active_modules().await?;
    let control_model = active_modules.model()?;
    if let Some(other) = write.open_rollout().await? {
        let detail = format!(
            "one rollout runs at a time; DELETE /v1/rollouts/{} ends the one with {}",
            other.id, other.treatment
        );
        return Err(Code::RolloutUnderWay.because(detail));
    } else if write.retrainings(1).await?.iter().any(|job| job.finished_at.is_none()) {
        let detail = "a retraining is under way, and its model would end the rollout; start it afterwards";
        return Err(Code::WrongModel.because(detail));
    }
    match treatment {
        Treatment::Model(version) if write.model(*version).await?.active => {
            return Err(Code::InvalidField.because(format!("model_version: everyone gets model {version} already")));
        }
        Treatment::Erasure(attribute) if write.erased_for_everyone().await?.contains(attribute) => {
            return Err(Code::InvalidField.because(format!("erase: `{attribute}` is erased for everyone already")));
        }
        Treatment::Erasure(attribute) => {
            check_erasable(attribute)?;
            room_for(&active_modules, attribute)?;
            if !active_modules.modules.contains_key(attribute) {
                check_trainable(&mut write, attribute).await?;
            }
        }
        Treatment::Model(_) => {}
    }

    let id = Uuid::new_v4();
    write.add_rollout(id, share, treatment, control_model).await?;
    write.add_job(id, &Task::PrepareRollout { rollout: id, sets: Vec::new() }).await?;
    write.commit().await.map(|()| id)
}

/// Idempotent.
pub async fn end(store: &Store, actor: &Actor, id: Uuid) -> Result<()> {
    let mut write = store.write(actor).await?;
    let rollout = write.rollout(id).await?;
    if rollout.is_open() {
        write.end_rollout(&rollout, RolloutEnding::Stopped).await?;
    }
    write.commit().await
}

/// Queues a job for the erasers that later requests, withdrawals or merges have left the running rollout without.
/// Returns whether there are any.
pub async fn queue_missing_erasers(store: &Store) -> Result<bool> {
    let mut read = store.read().await?;
    let Some(rollout) = read.running_rollout().await? else { return Ok(false) };
    let sets = match Plan::read(&mut read, &Change::Rollout(rollout.id)).await {
        Ok(plan) => plan.missing.iter().map(|set| set.keys().cloned().collect_vec()).collect_vec(),
        Err(failure) if failure.error.code == Code::Unavailable => return Err(failure.error),
        // No fit can mend it, and `obstacle` tells of it.
        Err(_) => Vec::new(),
    };
    drop(read);
    if sets.is_empty() {
        return Ok(false);
    }

    let mut write = store.write(&Actor::service()).await?;
    let task = Task::PrepareRollout { rollout: rollout.id, sets };
    if write.rollout(rollout.id).await?.is_open() {
        queue_fit(&mut write, &task, |last| last.own_id() == task.own_id()).await?;
    }
    write.commit().await.map(|()| true)
}

/// Why some of a running rollout's treated people are served like the others, if they are.
pub async fn obstacle(read: &mut ReadTransaction, rollout: &Rollout) -> Result<Option<String>> {
    if rollout.status != RolloutStatus::Running {
        return Ok(None);
    }
    let cause = match Plan::read(read, &Change::Rollout(rollout.id)).await {
        Ok(plan) if plan.missing.is_empty() => return Ok(None),
        Ok(_) => match read.newest_job(Lane::Rollout).await?.and_then(|job| job.error) {
            Some(error) => format!("their eraser could not be fitted: {error}"),
            None => "their eraser is still being fitted".into(),
        },
        Err(failure) if failure.error.code == Code::Unavailable => return Err(failure.error),
        Err(failure) => failure.error.detail,
    };
    Ok(Some(format!("some treated people are served like the others, which makes the lift look smaller; {cause}")))
}
