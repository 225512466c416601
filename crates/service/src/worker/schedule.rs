//! Background work: queuing the audits that fall due, and housekeeping.

use std::time::Duration;

use chrono::{TimeDelta, Utc};
use recuse_core::error::Result;
use recuse_store::{Actor, Store, Task};
use tokio::time::sleep;

use crate::data::{begin_edit, forget_old_ids};
use crate::evidence::newest_audits;
use crate::modules::CombinationsInUse;

/// How often to look for due jobs. Each look walks all the listed users, so it is not done per request.
const SCHEDULE_INTERVAL: Duration = Duration::from_secs(1);
const AUDIT_INTERVAL: TimeDelta = TimeDelta::weeks(1);
const HOUSEKEEPING_INTERVAL: Duration = Duration::from_secs(60);
/// How long old revisions are kept. A replica that is further behind reloads everything.
const REVISION_RETENTION: Duration = Duration::from_hours(1);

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
    Ok(())
}

/// At most one a day, so that an attribute which can no longer be audited does not keep a worker busy.
async fn queue_due_audit(store: &Store) -> Result<()> {
    let audits = newest_audits(&mut store.read().await?).await?;
    let now = Utc::now();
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
    loop {
        if let Err(error) = queue_due_audit(&store).await {
            tracing::debug!(%error, "an audit that is due waits for the database");
        }
        sleep(HOUSEKEEPING_INTERVAL).await;
        if let Err(error) = keep_house(&store).await {
            tracing::debug!(%error, "old revisions and deleted users' ids will be cleared next time");
        }
    }
}

async fn keep_house(store: &Store) -> Result<()> {
    let mut leftovers = store.stage(&Actor::service()).await?;
    leftovers.drop_vectors_of_deleted_models().await?;
    leftovers.commit().await?;

    let mut write = begin_edit(store, &Actor::service()).await?;
    forget_old_ids(&mut write).await?;
    write.forget_revisions(REVISION_RETENTION).await?;
    write.commit().await
}
