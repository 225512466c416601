//! Takes jobs off the queue. Any number of workers may share a database.

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use prometheus::{HistogramOpts, HistogramVec};
use recuse_core::error::{Code, Result};
use recuse_core::progress::Progress;
use recuse_core::training::ModelConfig;
use recuse_store::{Failure, Lane, Lease, Store, Task, WriteTransaction};
use strum::VariantArray;
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use super::schedule::{keep_house_forever, queue_due_jobs_forever, queue_missing_sets, tally_forever};
use crate::models::{check_no_worse, delete_rejected, delete_superseded, fit, store_model};
use crate::modules::{Change, audit_in_force, reconcile};
use crate::requests::{activate, replace_earlier_tries};

/// How soon a job that another process queued, or cancelled, is noticed.
const POLL: Duration = Duration::from_millis(250);
/// Starts allowed per job, so that a job that crashes its worker is not retried for ever.
const MAX_ATTEMPTS: i64 = 3;

pub struct Worker {
    store: Store,
    durations: HistogramVec,
}

impl Worker {
    pub fn new(store: Store) -> Self {
        let options = HistogramOpts::new("recuse_job_duration_seconds", "Time to train, audit and publish, by job.")
            .buckets(vec![0.1, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 60.0, 300.0, 1800.0]);
        Self { store, durations: HistogramVec::new(options, &["kind", "outcome"]).expect("the metric is well formed") }
    }

    pub fn durations(&self) -> HistogramVec {
        self.durations.clone()
    }

    /// Runs jobs until `stop`, and then returns the running ones to the queue.
    pub async fn run(self, stop: CancellationToken) {
        let worker = Arc::new(self);
        let mut tasks = JoinSet::new();
        // One task per lane, so that a slow read in one lane cannot delay another's lease renewal.
        for &lane in Lane::VARIANTS {
            tasks.spawn(worker.clone().run_lane(lane, stop.clone()));
        }
        tasks.spawn(stop.clone().run_until_cancelled_owned(queue_due_jobs_forever(worker.store.clone())).map(drop));
        tasks.spawn(stop.clone().run_until_cancelled_owned(tally_forever(worker.store.clone())).map(drop));
        tasks.spawn(stop.clone().run_until_cancelled_owned(keep_house_forever(worker.store.clone())).map(drop));

        while let Some(ended) = tasks.join_next().await {
            if let Err(cause) = ended {
                tracing::error!(%cause, "a worker failed, so the process stops");
                stop.cancel();
            }
        }
    }

    /// Runs the queued requests' jobs, fits the sets that are missing then, and returns.
    pub async fn finish_requests(&self) -> Result<()> {
        while self.run_next(Lane::Erasure, &CancellationToken::new()).await? {}
        queue_missing_sets(&self.store).await?;
        self.run_next(Lane::Sets, &CancellationToken::new()).await?;
        Ok(())
    }

    async fn run_lane(self: Arc<Self>, lane: Lane, stop: CancellationToken) {
        let mut commits = self.store.commits();
        let mut healthy = true;
        while !stop.is_cancelled() {
            let known = commits.borrow().with_jobs;
            let outcome = self.run_next(lane, &stop).await;
            if let (Err(error), true) = (&outcome, healthy) {
                tracing::error!(%error, "jobs wait for the database");
            }
            healthy = outcome.is_ok();
            if outcome != Ok(true) {
                let queued = async { drop(commits.wait_for(|commits| commits.with_jobs > known).await) };
                stop.run_until_cancelled(tokio::time::timeout(POLL, queued)).await;
            }
        }
    }

    pub(super) async fn claim(&self, lane: Lane) -> Result<Option<Lease>> {
        // An idle worker must not take the write lock four times a second.
        let Some(job) = self.store.read().await?.next_job(lane).await? else { return Ok(None) };
        let mut write = self.store.write(&job.requested_by).await?;
        let lease = write.claim_job(lane).await?;
        write.commit().await?;
        Ok(lease)
    }

    /// Runs the lane's next job, and returns whether there was one. A database error retries it when its lease ends.
    pub(super) async fn run_next(&self, lane: Lane, stop: &CancellationToken) -> Result<bool> {
        let Some(lease) = self.claim(lane).await? else { return Ok(false) };
        let kind = <&str>::from(&lease.job.task);
        let start = Instant::now();
        let progress = Progress::default();
        let span = tracing::info_span!("job", id = %lease.job.id, kind);
        let work = async {
            match self.work(&lease, &progress).await {
                Ok(()) => Ok("succeeded"),
                Err(failure) if failure.error.code == Code::Cancelled => Ok("cancelled"),
                Err(failure) if failure.error.code == Code::Unavailable => Err(failure.error),
                Err(failure) => self.fail(&lease, &failure).await.map(|()| "failed"),
            }
        };
        let outcome = tokio::select! {
            biased;
            outcome = work.instrument(span.clone()) => outcome?,
            never = self.keep_lease(&lease, &progress, stop) => match never {},
        };
        if stop.is_cancelled() {
            let mut write = self.write(&lease).await?;
            write.release(&lease).await?;
            write.commit().await?;
        }
        let seconds = start.elapsed().as_secs_f64();
        self.durations.with_label_values(&[kind, outcome]).observe(seconds);
        tracing::info!(parent: &span, outcome, seconds, "job ended");
        Ok(true)
    }

    /// Renews the lease, and cancels the computation once the job is no longer ours to finish.
    async fn keep_lease(
        &self,
        lease: &Lease,
        progress: &Progress,
        stop: &CancellationToken,
    ) -> std::convert::Infallible {
        let mut renewed = Instant::now();
        loop {
            stop.run_until_cancelled(tokio::time::sleep(POLL)).await;
            let held = async {
                if renewed.elapsed() > Lease::TERM / 4 {
                    let mut write = self.write(lease).await?;
                    write.renew(lease).await?;
                    write.commit().await?;
                    renewed = Instant::now();
                }
                self.store.read().await?.holds(lease).await
            };
            // Without the database the work goes on: publishing checks the lease anyway.
            if stop.is_cancelled() || held.await == Ok(false) {
                progress.cancel();
                return std::future::pending().await;
            }
        }
    }

    async fn write(&self, lease: &Lease) -> Result<WriteTransaction> {
        self.store.write(&lease.job.requested_by).await
    }

    pub(super) async fn work(&self, lease: &Lease, progress: &Progress) -> Result<(), Failure> {
        if lease.job.attempts > MAX_ATTEMPTS {
            let detail = format!("{MAX_ATTEMPTS} workers stopped, or lost the database, while they ran this job");
            return Err(Code::TrainingFailed.because(detail).into());
        }
        let change = self.change_for(lease, progress).await?;
        let (mut write, left_out) = match change.clone() {
            Some(change) => reconcile(&self.store, &lease.job.requested_by, change, progress).await?,
            None => (self.write(lease).await?, None),
        };
        check_lease(&mut write, lease).await?;

        let mut current = write.active_modules().await?.modules;
        let module_version = match change {
            Some(Change::Request(request)) => {
                let module = current.remove(&request.spec.attribute);
                let active = activate(&mut write, &request, module.as_ref()).await?;
                replace_earlier_tries(&mut write, &active).await?;
                active.module_version
            }
            Some(Change::TrainModule { attribute, .. }) => Some(current[&attribute].version),
            Some(Change::ActivateModule(version)) => Some(version),
            _ => None,
        };
        let failure = left_out.as_ref().filter(|_| matches!(lease.job.task, Task::FitSets { .. }));
        write.finish_job(lease, failure.map_or(Ok(module_version), Err)).await?;
        write.commit().await?;

        if let Task::Retrain { version, .. } = lease.job.task {
            delete_superseded(&self.store, version).await?;
        }
        Ok(())
    }

    /// Does a job's own work, and returns what it then changes in what is served, if anything.
    async fn change_for(&self, lease: &Lease, progress: &Progress) -> Result<Option<Change>> {
        Ok(match lease.job.task.clone() {
            Task::Unlearn => Some(Change::Request(self.store.read().await?.request(lease.job.id).await?.into())),
            Task::TrainModule { attribute, overrides, limits } => {
                Some(Change::TrainModule { attribute, overrides, limits })
            }
            Task::ActivateModule { version } => Some(Change::ActivateModule(version)),
            Task::ActivateModel { version } => Some(Change::ActivateModel { version, replaces: None }),
            Task::FitSets { .. } => Some(Change::FitSets),
            Task::PrepareRollout { rollout, .. } => Some(Change::Rollout(rollout)),
            Task::TrainModel { config, activate } => {
                let version = self.train(lease, config, progress).await?;
                activate.then_some(Change::ActivateModel { version, replaces: None })
            }
            Task::Retrain { version: old, .. } => {
                let config = self.store.read().await?.model(old).await?.config.unwrap_or_default();
                let version = self.train(lease, config, progress).await?;
                check_no_worse(&self.store, old, version).await?;
                Some(Change::ActivateModel { version, replaces: Some(old) })
            }
            Task::Audit { .. } => audit_in_force(&self.store, progress).await.map(|()| None)?,
        })
    }

    /// Trains and stores a model, and notes its version on the job, so that a takeover does not train again.
    async fn train(&self, lease: &Lease, config: ModelConfig, progress: &Progress) -> Result<i64> {
        if let Some(version) = lease.job.model_version {
            return Ok(version);
        }
        let (model, guard) = fit(&self.store, config, progress).await?;
        model.report.warning().inspect(|warning| tracing::warn!(warning));

        let (mut write, version) = store_model(&self.store, &lease.job.requested_by, &model, &guard).await?;
        check_lease(&mut write, lease).await?;
        write.keep_job_model(lease, version).await?;
        write.commit().await?;
        Ok(version)
    }

    async fn fail(&self, lease: &Lease, failure: &Failure) -> Result<()> {
        tracing::warn!(error = %failure.error, "the job failed, and what is served is unchanged");
        let mut write = self.write(lease).await?;
        if !write.holds(lease).await? {
            return Ok(());
        }
        if let Task::Unlearn = lease.job.task {
            let request = write.request(lease.job.id).await?;
            write.fail_request(&request, failure).await?;
            // Fits are deterministic, so identical queued requests would miss the same limit. Fail them without a fit,
            // unless it was a set that failed, which their users need not have.
            if failure.error.code == Code::LimitNotMet && !failure.is_of_a_set {
                for twin in write.queued_alike(&request.spec).await? {
                    write.fail_request(&twin, failure).await?;
                    write.cancel_job(twin.id).await?;
                }
            }
        }
        if let Task::PrepareRollout { rollout, .. } = lease.job.task {
            write.fail_rollout(rollout, &failure.error).await?;
        }
        write.finish_job(lease, Err(failure)).await?;
        write.commit().await?;
        if let Task::Retrain { .. } = lease.job.task {
            delete_rejected(&self.store).await?;
        }
        Ok(())
    }
}

async fn check_lease(write: &mut WriteTransaction, lease: &Lease) -> Result<()> {
    match write.holds(lease).await? {
        true => Ok(()),
        false => Err(Code::Cancelled.because("the job was withdrawn, or another worker has it")),
    }
}
