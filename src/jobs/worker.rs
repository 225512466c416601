//! Takes jobs off the queue. Any number of workers may share a database.

use std::sync::Arc;
use std::time::{Duration, Instant};

use prometheus::{HistogramOpts, HistogramVec};
use tokio_util::sync::CancellationToken;
use tracing::Instrument;
use uuid::Uuid;

use super::build::Build;
use super::models::fit;
use super::plan::{Change, check_same_model};
use super::publish::{MOST_BUILDS, kept_moving, prepare, publish};
use super::requests::{Need, check_trainable, need, room_for};
use crate::error::{Code, Result};
use crate::numeric::Progress;
use crate::store::{Actor, Failure, Lane, Lease, Store, Task, Write};

/// How soon a job that another process queued, or cancelled, is noticed.
const POLL: Duration = Duration::from_millis(250);
const CHORE_INTERVAL: Duration = Duration::from_secs(3600);
/// A job that took this many workers down with it is not started again.
const MOST_ATTEMPTS: i64 = 3;

/// Queues a task, unless it is already plain that it must fail.
pub async fn enqueue(store: &Store, actor: &Actor, task: &Task) -> Result<Uuid> {
    let (mut write, id) = (store.write(actor).await?, Uuid::new_v4());
    let lineup = write.lineup().await?;
    match task {
        Task::TrainModule { attribute, .. } => {
            lineup.model()?;
            check_trainable(&mut write, attribute).await?;
            room_for(&lineup, attribute)?;
        }
        Task::ActivateModule { version } => check_same_model(&write.module(*version).await?, lineup.model()?)?,
        Task::ActivateModel { version } => drop(write.model(*version).await?),
        Task::TrainModel { .. } => {}
        Task::Unlearn => return Err(Code::Internal.because("a request's job is queued with the request")),
    }
    write.add_job(id, task).await?;
    write.commit().await?;
    Ok(id)
}

pub struct Worker {
    store: Store,
    durations: HistogramVec,
}

/// Where a job stands after a look at the database.
pub(super) enum Step {
    Done,
    Build(Change),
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

    /// Works until `stop`, and then hands back the jobs in hand.
    pub async fn run(self, stop: CancellationToken) {
        let worker = Arc::new(self);
        // Tasks of their own, so that neither lane's lease waits while the other reads.
        let lanes =
            [Lane::Erasure, Lane::Training].map(|lane| tokio::spawn(worker.clone().run_lane(lane, stop.clone())));
        let chores = tokio::spawn(worker.do_chores(stop.clone()));
        if let Err(cause) = futures_util::future::try_join_all(lanes.into_iter().chain([chores])).await {
            tracing::error!(%cause, "a worker failed, so the process stops");
            stop.cancel();
        }
    }

    async fn do_chores(self: Arc<Self>, stop: CancellationToken) {
        let chores = async || {
            let mut write = self.store.write(&Actor("worker".into())).await?;
            write.forget_old_ids().await?;
            write.commit().await
        };
        while stop.run_until_cancelled(tokio::time::sleep(CHORE_INTERVAL)).await.is_some() {
            if let Err(error) = chores().await {
                tracing::warn!(%error, "deleted users' ids will be cleared next time");
            }
        }
    }

    async fn run_lane(self: Arc<Self>, lane: Lane, stop: CancellationToken) {
        let (mut commits, mut healthy) = (self.store.commits(), true);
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

    /// Returns whether there was a job. One that meets a database error is taken up again when its lease ends.
    pub(super) async fn run_next(&self, lane: Lane, stop: &CancellationToken) -> Result<bool> {
        let Some(lease) = self.claim(lane).await? else { return Ok(false) };
        let (kind, start, progress) = (<&str>::from(&lease.job.task), Instant::now(), Progress::default());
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

    async fn write(&self, lease: &Lease) -> Result<Write> {
        self.store.write(&lease.job.requested_by).await
    }

    async fn write_under(&self, lease: &Lease) -> Result<Write> {
        let mut write = self.write(lease).await?;
        match write.holds(lease).await? {
            true => Ok(write),
            false => Err(Code::Cancelled.because("the job was withdrawn, or another worker has it")),
        }
    }

    async fn work(&self, lease: &Lease, progress: &Progress) -> Result<(), Failure> {
        if lease.job.attempts > MOST_ATTEMPTS {
            let detail = format!("{MOST_ATTEMPTS} workers stopped, or lost the database, while they ran this job");
            return Err(Code::TrainingFailed.because(detail).into());
        }
        if let (&Task::TrainModel { recipe, .. }, None) = (&lease.job.task, lease.job.model_version) {
            let (report, blob) = fit(&self.store, recipe, progress).await?;
            let mut write = self.write_under(lease).await?;
            let version = write.add_model(Some(recipe), &report, &blob).await?;
            write.keep_job_model(lease, version).await?;
            write.commit().await?;
        }
        let mut build = None;
        for _ in 0..=MOST_BUILDS {
            match self.step(lease, build.as_ref()).await? {
                Step::Done => return Ok(()),
                Step::Build(change) => build = Some(prepare(&self.store, &change, progress).await?),
            }
        }
        Err(kept_moving())
    }

    /// Finishes the job in one transaction, with `build` if need be, or says what must be built first.
    pub(super) async fn step(&self, lease: &Lease, build: Option<&Build>) -> Result<Step, Failure> {
        let mut write = self.write_under(lease).await?;
        let (change, request) = match lease.job.task.clone() {
            Task::TrainModule { attribute, choice, limits } => {
                (Change::TrainModule { attribute, choice, limits }, None)
            }
            Task::ActivateModule { version } => (Change::ActivateModule(version), None),
            Task::ActivateModel { version } => (Change::ActivateModel(version), None),
            Task::TrainModel { activate, .. } => match write.job(lease.job.id).await?.model_version {
                Some(version) if activate => (Change::ActivateModel(version), None),
                _ => return succeed(write, lease, None).await,
            },
            Task::Unlearn => {
                let request = write.request(lease.job.id).await?;
                let ask = request.ask.clone();
                match need(&write.lineup().await?, &ask) {
                    Need::Reuse(module) => {
                        write.activate_request(&request, module).await?;
                        return succeed(write, lease, Some(module.version)).await;
                    }
                    Need::Fail(failure) => return Err(failure),
                    Need::Refuse(error) => return Err(error.into()),
                    Need::Train => {}
                }
                (
                    Change::TrainModule { attribute: ask.attribute, choice: ask.choice.into(), limits: ask.limits },
                    Some(request),
                )
            }
        };
        let Some(build) = build else { return Ok(Step::Build(change)) };
        let Some(lineup) = publish(&mut write, build).await? else { return Ok(Step::Build(change)) };
        if let Some(request) = &request {
            write.activate_request(request, &lineup.modules[&request.ask.attribute]).await?;
        }
        let module_version = match &change {
            Change::TrainModule { attribute, .. } => Some(lineup.modules[attribute].version),
            Change::ActivateModule(version) => Some(*version),
            Change::ActivateModel(_) => None,
        };
        succeed(write, lease, module_version).await
    }

    pub(super) async fn fail(&self, lease: &Lease, failure: &Failure) -> Result<()> {
        tracing::warn!(error = %failure.error, "the job failed, and what is served is unchanged");
        let mut write = self.write(lease).await?;
        if write.holds(lease).await? {
            if let Task::Unlearn = lease.job.task {
                let request = write.request(lease.job.id).await?;
                write.fail_request(&request, failure).await?;
                // A fit is repeatable, so each of these would spend one on the same miss.
                if failure.error.code == Code::LimitNotMet {
                    for twin in write.queued_alike(&request.ask).await? {
                        write.fail_request(&twin, failure).await?;
                        write.cancel_job(twin.id).await?;
                    }
                }
            }
            write.finish_job(lease, Err(failure)).await?;
        }
        write.commit().await
    }
}

async fn succeed(mut write: Write, lease: &Lease, module_version: Option<i64>) -> Result<Step, Failure> {
    write.finish_job(lease, Ok(module_version)).await?;
    write.commit().await?;
    Ok(Step::Done)
}
