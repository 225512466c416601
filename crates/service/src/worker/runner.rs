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

use super::schedule::{keep_house_forever, queue_due_jobs_forever};
use super::settle::{record_failure, settle};
use crate::models::{check_no_worse, delete_superseded, fit};
use crate::modules::{Build, Step, audit_combination, audit_in_force, build_until_published};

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
        tasks.spawn(stop.clone().run_until_cancelled_owned(keep_house_forever(worker.store.clone())).map(drop));

        while let Some(ended) = tasks.join_next().await {
            if let Err(cause) = ended {
                tracing::error!(%cause, "a worker failed, so the process stops");
                stop.cancel();
            }
        }
    }

    /// Runs the queued requests' jobs, and returns when none is left.
    pub async fn finish_requests(&self) -> Result<()> {
        while self.run_next(Lane::Erasure, &CancellationToken::new()).await? {}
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

    async fn work(&self, lease: &Lease, progress: &Progress) -> Result<(), Failure> {
        if lease.job.attempts > MAX_ATTEMPTS {
            let detail = format!("{MAX_ATTEMPTS} workers stopped, or lost the database, while they ran this job");
            return Err(Code::TrainingFailed.because(detail).into());
        }
        match &lease.job.task {
            Task::TrainModel { config, .. } if lease.job.model_version.is_none() => {
                self.train(lease, *config, progress).await?;
            }
            &Task::Retrain { version, .. } => {
                self.retrain(lease, version, progress).await?;
                self.publish(lease, progress).await?;
                return Ok(delete_superseded(&self.store, version).await?);
            }
            Task::Audit { .. } => audit_in_force(&self.store, progress).await?,
            Task::AuditCombination { modules } => drop(audit_combination(&self.store, modules, progress).await?),
            _ => {}
        }
        self.publish(lease, progress).await
    }

    async fn publish(&self, lease: &Lease, progress: &Progress) -> Result<(), Failure> {
        build_until_published(&self.store, progress, |build| async move { self.step(lease, build.as_ref()).await })
            .await
    }

    /// Trains a model as `old` was trained, unless the job has one already, and checks that it is no worse.
    async fn retrain(&self, lease: &Lease, old: i64, progress: &Progress) -> Result<()> {
        let config = self.store.read().await?.model(old).await?.config.unwrap_or_default();
        let new = match lease.job.model_version {
            Some(version) => version,
            None => self.train(lease, config, progress).await?,
        };
        check_no_worse(&self.store, old, new).await
    }

    /// Trains and stores a model, and notes its version on the job, so that a takeover does not train again.
    async fn train(&self, lease: &Lease, config: ModelConfig, progress: &Progress) -> Result<i64> {
        let model = fit(&self.store, config, progress).await?;
        model.report.warning().inspect(|warning| tracing::warn!(warning));

        let mut write = self.store.stage(&lease.job.requested_by).await?;
        let staged = write.stage_model(&model).await?;
        let version = write.add_model(staged).await?;
        check_lease(&mut write, lease).await?;
        write.keep_job_model(lease, version).await?;
        write.commit().await?;
        Ok(version)
    }

    pub(super) async fn step(&self, lease: &Lease, build: Option<&Build>) -> Result<Step<()>, Failure> {
        let mut write = self.write(lease).await?;
        check_lease(&mut write, lease).await?;
        settle(write, lease, build).await
    }

    pub(super) async fn fail(&self, lease: &Lease, failure: &Failure) -> Result<()> {
        tracing::warn!(error = %failure.error, "the job failed, and what is served is unchanged");
        let mut write = self.write(lease).await?;
        if write.holds(lease).await? {
            record_failure(&mut write, lease, failure).await?;
        }
        write.commit().await
    }
}

async fn check_lease(write: &mut WriteTransaction, lease: &Lease) -> Result<()> {
    match write.holds(lease).await? {
        true => Ok(()),
        false => Err(Code::Cancelled.because("the job was withdrawn, or another worker has it")),
    }
}
