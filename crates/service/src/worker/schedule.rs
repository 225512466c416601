//! Background work: queuing the audits and retrainings that fall due, and housekeeping.

use std::time::{Duration, Instant};

use chrono::TimeDelta;
use recuse_core::error::Result;
use recuse_store::{Actor, ReadTransaction, Store, Task};
use tokio::time::sleep;
use uuid::Uuid;

use crate::data::retention::expire_if_due;
use crate::data::{KEY_RETENTION, begin_edit};
use crate::evidence::newest_audits;
use crate::models::Retraining;
use crate::modules::CombinationsInUse;

/// How often to look for due jobs. Each look walks all the listed users, so it is not done per request.
const SCHEDULE_INTERVAL: Duration = Duration::from_secs(1);
const AUDIT_INTERVAL: TimeDelta = TimeDelta::weeks(1);
const HOUSEKEEPING_INTERVAL: Duration = Duration::from_secs(60);
/// How long old revisions are kept. A replica that is further behind reloads everything.
const REVISION_RETENTION: Duration = Duration::from_hours(1);
/// Writes wait for SQLite's `VACUUM`, so one is followed by a pause of this many times its length.
const VACUUM_PAUSE_FACTOR: u32 = 1000;

pub async fn queue_due_jobs_forever(store: Store) {
    let mut combinations = CombinationsInUse::default();
    loop {
        sleep(SCHEDULE_INTERVAL).await;
        if let Err(error) = queue_due_jobs(&store, &mut combinations).await {
            tracing::debug!(%error, "the jobs that are due wait for the database");
            combinations = CombinationsInUse::default();
        }
    }
}

async fn queue_due_jobs(store: &Store, combinations: &mut CombinationsInUse) -> Result<()> {
    let unaudited = combinations.newly_unaudited(&mut store.read().await?).await?;
    for modules in unaudited {
        queue_once(store, &Task::AuditCombination { modules }).await?;
    }

    // Looked at again under the lock, since every worker finds it due.
    if due_retraining(&mut store.read().await?).await?.is_some() {
        let mut write = store.write(&Actor::service()).await?;
        if let Some(task) = due_retraining(&mut write).await? {
            write.add_job(Uuid::new_v4(), &task).await?;
        }
        write.commit().await?;
    }
    Ok(())
}

async fn due_retraining(read: &mut ReadTransaction) -> Result<Option<Task>> {
    let settings = read.settings().await?;
    Ok(Retraining::of(read, &settings).await?.due)
}

/// At most one a day, so that an attribute which can no longer be audited does not keep a worker busy.
async fn queue_due_audit(store: &Store) -> Result<()> {
    let audits = newest_audits(&mut store.read().await?).await?;
    let now = store.read().await?.current_time().await?;
    if audits.iter().any(|newest| newest.is_outdated && now - newest.at > AUDIT_INTERVAL) {
        queue_once(store, &Task::Audit { due: Some(now.date_naive()) }).await?;
    }
    Ok(())
}

/// Queues `task` unless its job exists already: every worker finds the same tasks due.
async fn queue_once(store: &Store, task: &Task) -> Result<()> {
    let mut write = store.write(&Actor::service()).await?;
    if !write.has_job(task.own_id()).await? {
        write.add_job(task.own_id(), task).await?;
    }
    write.commit().await
}

pub async fn keep_house_forever(store: Store) {
    let mut next_vacuum = Instant::now();
    loop {
        let outcomes = [queue_due_audit(&store).await, keep_house(&store).await, expire_if_due(&store).await];
        let start = Instant::now();
        let vacuumed = if start >= next_vacuum { store.vacuum().await } else { Ok(()) };
        next_vacuum = next_vacuum.max(start + start.elapsed() * VACUUM_PAUSE_FACTOR);
        for error in outcomes.into_iter().chain([vacuumed]).filter_map(Result::err) {
            tracing::debug!(%error, "the housekeeping will be tried again");
        }
        sleep(HOUSEKEEPING_INTERVAL).await;
    }
}

async fn keep_house(store: &Store) -> Result<()> {
    let mut leftovers = store.stage(&Actor::service()).await?;
    leftovers.drop_vectors_of_deleted_models().await?;
    leftovers.commit().await?;

    let mut write = begin_edit(store, &Actor::service()).await?;
    write.forget_old_ids().await?;
    write.forget_click_keys(KEY_RETENTION).await?;
    write.forget_revisions(REVISION_RETENTION).await?;
    write.commit().await
}
