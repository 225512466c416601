//! Background work: queuing the sets, audits and retrainings that fall due, the tallies, and housekeeping.

use std::time::{Duration, Instant};

use chrono::TimeDelta;
use recuse_core::error::Result;
use recuse_store::{Actor, ReadTransaction, Store, Task};
use tokio::time::{MissedTickBehavior, interval, sleep};
use uuid::Uuid;

use crate::data::retention::expire_if_due;
use crate::data::{KEY_RETENTION, Tallier};
use crate::evidence::newest_audits;
use crate::models::Retraining;
use crate::modules::{has_unaudited_set, missing_sets};
use crate::queue::queue_fit;
use crate::rollouts::{queue_missing_erasers, store_final_findings};

/// How often to look for due jobs.
const SCHEDULE_INTERVAL: Duration = Duration::from_millis(500);
/// A look for missing sets may read all the listed users, so one is followed by a pause of this many times its length.
const SCHEDULE_PAUSE_FACTOR: u32 = 4;
const AUDIT_INTERVAL: TimeDelta = TimeDelta::weeks(1);
/// From the start of one tally to that of the next, so that an event is counted within ten seconds.
const TALLY_INTERVAL: Duration = Duration::from_secs(5);
const HOUSEKEEPING_INTERVAL: Duration = Duration::from_secs(60);
/// How long old revisions are kept. A replica that is further behind reloads everything.
const REVISION_RETENTION: Duration = Duration::from_hours(1);
/// Writes wait for SQLite's `VACUUM`, so one is followed by a pause of this many times its length.
const VACUUM_PAUSE_FACTOR: u32 = 1000;

pub async fn queue_due_jobs_forever(store: Store) {
    let mut settled = None;
    loop {
        let start = Instant::now();
        if let Err(error) = queue_due_jobs(&store, &mut settled).await {
            tracing::debug!(%error, "the jobs that are due wait for the database");
        }
        sleep((start.elapsed() * SCHEDULE_PAUSE_FACTOR).clamp(SCHEDULE_INTERVAL, 20 * SCHEDULE_INTERVAL)).await;
    }
}

/// Queues a job for the sets that are in use and have no eraser. Returns whether there are any.
pub async fn queue_missing_sets(store: &Store) -> Result<bool> {
    let sets = missing_sets(&mut store.read().await?, None).await?;
    if sets.is_empty() {
        return Ok(false);
    }
    let mut write = store.write(&Actor::service()).await?;
    let task = Task::FitSets { sets };
    queue_fit(&mut write, &task, |last| task.sets().iter().all(|set| last.sets().contains(set))).await?;
    write.commit().await.map(|()| true)
}

/// `settled` holds the revisions of the coverage and of the modules at which no set was missing.
async fn queue_due_jobs(store: &Store, settled: &mut Option<[i64; 2]>) -> Result<()> {
    let state = store.read().await?.state().await?;
    let revisions = Some([state.coverage_revision, state.modules_revision]);
    if *settled != revisions {
        let lacks_erasers = [queue_missing_sets(store).await?, queue_missing_erasers(store).await?].contains(&true);
        *settled = revisions.filter(|_| !lacks_erasers);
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
    let mut read = store.read().await?;
    let now = read.current_time().await?;
    let is_old =
        newest_audits(&mut read).await?.iter().any(|newest| newest.is_outdated && now - newest.at > AUDIT_INTERVAL);
    let is_due = is_old || has_unaudited_set(&mut read).await?;
    drop(read);
    if is_due {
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

pub async fn tally_forever(store: Store) {
    let mut tallier = Tallier::default();
    let mut ticks = interval(TALLY_INTERVAL);
    ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        ticks.tick().await;
        if let Err(error) = tallier.tally(&store).await {
            tracing::debug!(%error, "the tally will be tried again");
        }
    }
}

pub async fn keep_house_forever(store: Store) {
    let mut next_vacuum = Instant::now();
    loop {
        let outcomes = [
            queue_due_audit(&store).await,
            keep_house(&store).await,
            store_final_findings(&store).await,
            expire_if_due(&store).await,
        ];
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

    let mut write = store.edit(&Actor::service()).await?;
    write.forget_old_ids().await?;
    write.forget_click_keys(KEY_RETENTION).await?;
    write.forget_revisions(REVISION_RETENTION).await?;
    write.commit().await
}
