//! When the service trains its model again by itself, and whether the new one may go live.

use chrono::{DateTime, TimeDelta, Utc};
use recuse_core::error::{Code, Result};
use recuse_models::loss_of_accuracy;
use recuse_store::{
    Actor, Counter, EventKind, Job, JobStatus, Lane, ModelRecord, ReadTransaction, Settings, Store, Task,
};

use super::versions::delete;
use crate::compute::on_compute_thread;
use crate::modules::Sample;

/// A new model would end a rollout, so a retraining waits for it. Deletions wait for the retraining, so it waits only this long.
const MAX_WAIT_FOR_ROLLOUT: TimeDelta = TimeDelta::days(28);
/// How many earlier retrainings are looked through for models to delete.
const RECENT_JOBS: i64 = 50;
/// A model that was trained on less than this share of another's interactions is not held to that one's accuracy.
const MIN_COMPARABLE_SHARE: f64 = 0.95;

#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum RetrainingState {
    On,
    Off,
    Paused,
    /// The active model is of a kind that the service does not train again.
    NotApplicable,
}

pub struct Retraining {
    pub state: RetrainingState,
    /// The same as a sentence, with what to do about it.
    pub detail: String,
    /// From when on a change of the data starts the next one.
    pub not_before: Option<DateTime<Utc>>,
    /// The job to queue, if one is due now.
    pub due: Option<Task>,
}

impl Retraining {
    pub async fn of(read: &mut ReadTransaction, settings: &Settings) -> Result<Self> {
        let idle = |state, detail: &str| Ok(Self { state, detail: detail.into(), not_before: None, due: None });
        let state = read.state().await?;
        let Some(version) = state.model_version else {
            return idle(RetrainingState::NotApplicable, "No model is active.");
        };
        let model = read.model(version).await?;
        let Some(interval) = settings.retrain_after_days else {
            return idle(RetrainingState::Off, "It is off, so a deletion reaches the model only when you train one.");
        };
        if model.config.is_none() {
            return idle(
                RetrainingState::NotApplicable,
                "The active model was imported, so only its owner can train it again.",
            );
        } else if model.privacy.is_some() {
            let detail = "The active model was trained with --dp-epsilon, and each further training would spend that budget again.";
            return idle(RetrainingState::NotApplicable, detail);
        } else if is_rolled_back(read, version, settings.retraining_resumed_at).await? {
            return idle(
                RetrainingState::Paused,
                "A rollback has paused it. Train a new model, or set retrain_after_days again.",
            );
        }

        let last = read.retrainings(1).await?.pop();
        let upgraded = DateTime::from_timestamp_micros(read.counter(Counter::UpgradedAt).await?);
        let since = last.iter().map(|job| job.created_at).chain(upgraded).fold(model.created_at, DateTime::max);
        let due_at = since + interval.span();
        let after_rollout = read.open_rollout().await?.map(|rollout| rollout.created_at + MAX_WAIT_FOR_ROLLOUT);
        let not_before = after_rollout.map_or(due_at, |after_rollout| after_rollout.max(due_at));
        let has_changed =
            state.data_revision > read.trained_at(version).await?.max(last.as_ref().map_or(0, data_revision_of));
        let is_due = has_changed && read.current_time().await? >= not_before && !read.is_busy(Lane::Training).await?;

        let mut detail = format!("The next is after {} UTC, once the data has changed.", not_before.format("%F %R"));
        if not_before > due_at {
            detail += " Until then it waits for the rollout to end.";
        }
        if let Some(error) = last.filter(|job| has_failed_since(job, &model)).and_then(|job| job.error) {
            detail += &format!(" The last one failed: {error}.");
        }
        let due = is_due.then_some(Task::Retrain { version, data_revision: state.data_revision });
        Ok(Self { state: RetrainingState::On, detail, not_before: Some(not_before), due })
    }
}

fn has_failed_since(job: &Job, model: &ModelRecord) -> bool {
    job.status == JobStatus::Failed && (job.created_at > model.created_at || job.model_version > Some(model.version))
}

/// The recent retrainings that were to replace this model, and failed.
pub async fn failed_retrainings(read: &mut ReadTransaction, model: &ModelRecord) -> Result<Vec<Job>> {
    Ok(read.retrainings(RECENT_JOBS).await?.into_iter().filter(|job| has_failed_since(job, model)).collect())
}

fn data_revision_of(job: &Job) -> i64 {
    if let Task::Retrain { data_revision, .. } = job.task { data_revision } else { 0 }
}

/// Whether the active model went live, after the revision `resumed_at`, in the place of a newer one.
async fn is_rolled_back(read: &mut ReadTransaction, active: i64, resumed_at: i64) -> Result<bool> {
    let activations = read.events_of(EventKind::ModelActivated).await?;
    let newer_was_active = activations.iter().any(|event| event.subject.model_version > Some(active));
    Ok(newer_was_active && activations.last().is_some_and(|event| event.revision > resumed_at))
}

/// Refuses model `new` if it is clearly worse than `old` on the interactions that it withholds.
///
/// An old model may owe its lead to data that must be forgotten. Then the new one is refused only if it looks broken.
pub(crate) async fn check_no_worse(store: &Store, old: i64, new: i64) -> Result<()> {
    let mut read = store.read().await?;
    if has_lost_data(&mut read, old, new).await? {
        return read.model(new).await?.report.shortfall().map_or(Ok(()), |shortfall| {
            Err(Code::LimitNotMet.because(format!("model {new} is stored but not served: {shortfall}")))
        });
    }
    let sample = Sample::read(&mut read, new, &[]).await?;
    let other = sample.other_model(&mut read, old).await?;
    drop(read);
    match on_compute_thread(move || Ok(loss_of_accuracy([&other, &sample.model], &sample.histories))).await? {
        None => Ok(()),
        Some([before, after]) => Err(Code::LimitNotMet.because(format!(
            "model {new} is stored but not served: its NDCG@10 is {after:.4}, clearly under the {before:.4} of model {old}"
        ))),
    }
}

/// Whether the retention has run since `old` was trained, or deletions and objections have left `new` much less to learn from.
async fn has_lost_data(read: &mut ReadTransaction, old: i64, new: i64) -> Result<bool> {
    let trained_at = read.trained_at(old).await?;
    let has_expired =
        read.events_of(EventKind::InteractionsExpired).await?.iter().any(|event| event.revision > trained_at);
    let sizes = read.model(old).await?.report.interactions.zip(read.model(new).await?.report.interactions);
    Ok(has_expired || sizes.is_some_and(|(before, now)| (now as f64) < MIN_COMPARABLE_SHARE * before as f64))
}

/// Deletes the models of earlier retrainings, so that they do not pile up. `replaced` stays, for a rollback.
pub(crate) async fn delete_superseded(store: &Store, replaced: i64) -> Result<()> {
    delete_earlier(store, |job| job.model_version != Some(replaced)).await
}

/// Deletes the models that earlier retrainings stored and could not serve. The newest stays, to be looked into.
pub(crate) async fn delete_rejected(store: &Store) -> Result<()> {
    delete_earlier(store, |job| job.status == JobStatus::Failed).await
}

async fn delete_earlier(store: &Store, is_unwanted: impl Fn(&Job) -> bool) -> Result<()> {
    let jobs = store.read().await?.retrainings(RECENT_JOBS).await?;
    let versions: Vec<i64> =
        jobs.iter().skip(1).filter(|job| is_unwanted(job)).filter_map(|job| job.model_version).collect();
    for version in versions {
        match delete(store, &Actor::service(), version).await {
            Err(error) if !matches!(error.code, Code::NotFound | Code::ModelInUse) => return Err(error),
            _ => {}
        }
    }
    Ok(())
}
