//! Prometheus metrics. Labels hold route templates and attribute names, never a user id.

use std::iter::zip;
use std::time::Duration;

use axum::http::{Method, StatusCode};
use chrono::{DateTime, Utc};
use prometheus::core::Collector;
use prometheus::{
    GaugeVec, Histogram, HistogramOpts, HistogramVec, IntCounter, IntCounterVec, Opts, Registry, TextEncoder,
};
use recuse_core::audit::Channel;
use recuse_core::error::{Code, Error, Result};
use recuse_service::evidence::{NewestAudit, Warnings, newest_audits};
use recuse_service::models::failed_retrainings;
use recuse_service::requests::Readiness;
use recuse_service::serving::{Drift, Snapshot};
use recuse_service::trace::{Notes, Reason, Stage};
use recuse_store::{JobStatus, Status, Store, storage_failures};
use strum::VariantArray;

/// The timeout of a scrape's reads, so that it is still answered when the database hangs.
const DATABASE_TIMEOUT: Duration = Duration::from_secs(3);

/// The threshold of the alert `RecuseSlow`, which must be a bucket boundary.
const SLOW_SECONDS: f64 = 0.1;

pub struct Metrics {
    registry: Registry,
    answers: IntCounterVec,
    latency: HistogramVec,
    /// By `Reason`, and by `Stage`.
    lists: Vec<IntCounter>,
    stages: Vec<Histogram>,
    runs_jobs: bool,
    readiness: Readiness,
}

fn metrics_error(error: prometheus::Error) -> Error {
    Code::Internal.because(format!("metrics: {error}"))
}

impl Metrics {
    /// `jobs` are the metrics of this process's worker, if it has one.
    pub fn new(jobs: Option<impl Collector + 'static>) -> Result<Self> {
        Self::register(jobs).map_err(metrics_error)
    }

    fn register(jobs: Option<impl Collector + 'static>) -> prometheus::Result<Self> {
        let answers = Opts::new("recuse_http_requests_total", "HTTP requests answered.");
        let answers = IntCounterVec::new(answers, &["method", "route", "status"])?;
        let latency = HistogramOpts::new("recuse_http_request_duration_seconds", "Time to answer an HTTP request.");
        let mut buckets = prometheus::exponential_buckets(1e-4, 2.5, 14)?;
        buckets.push(SLOW_SECONDS);
        buckets.sort_by(f64::total_cmp);
        let latency = HistogramVec::new(latency.buckets(buckets), &["method", "route"])?;
        let lists = Opts::new("recuse_lists_total", "Lists made, by their source and the reason for it.");
        let lists = IntCounterVec::new(lists, &["source", "reason"])?;
        let stages = HistogramOpts::new("recuse_list_stage_seconds", "Time that a call for lists spent on each stage.");
        let stages = HistogramVec::new(stages.buckets(prometheus::exponential_buckets(1e-5, 3.0, 14)?), &["stage"])?;

        let registry = Registry::new();
        registry.register(Box::new(answers.clone()))?;
        registry.register(Box::new(latency.clone()))?;
        registry.register(Box::new(lists.clone()))?;
        registry.register(Box::new(stages.clone()))?;
        let runs_jobs = jobs.map(|jobs| registry.register(Box::new(jobs))).transpose()?.is_some();

        // Every series starts at 0, so that `rate` sees its first rise.
        let counter = |&reason: &Reason| lists.with_label_values(&[<&str>::from(reason.source()), reason.into()]);
        let lists = Reason::VARIANTS.iter().map(counter).collect();
        let stages = Stage::VARIANTS.iter().map(|stage| stages.with_label_values(&[<&str>::from(stage)])).collect();
        Ok(Self { registry, answers, latency, lists, stages, runs_jobs, readiness: Readiness::default() })
    }

    pub fn observe(&self, method: &Method, route: &str, status: StatusCode, took: Duration, notes: &Notes) {
        // A client can invent methods without end, and each would be a new series.
        let known = [Method::GET, Method::HEAD, Method::POST, Method::PUT, Method::DELETE].contains(method);
        let method = if known { method.as_str() } else { "other" };
        self.answers.with_label_values(&[method, route, status.as_str()]).inc();
        self.latency.with_label_values(&[method, route]).observe(took.as_secs_f64());
        if notes.lists.iter().any(|&count| count > 0) {
            zip(&self.lists, notes.lists).filter(|&(_, count)| count > 0).for_each(|(all, count)| all.inc_by(count));
            let stages = zip(&self.stages, notes.times).filter(|(_, time)| !time.is_zero());
            stages.for_each(|(stage, time)| stage.observe(time.as_secs_f64()));
        }
    }

    /// Renders all metrics in Prometheus's text format. `serving` is `None` for a worker.
    pub async fn render(&self, store: &Store, serving: Option<(&Snapshot, &Drift)>) -> Result<String> {
        let snapshot = serving.map(|(snapshot, _)| snapshot);
        let stored = Gauges(Registry::new());
        let read = tokio::time::timeout(DATABASE_TIMEOUT, stored.read(store, snapshot));
        let (read, takes_objections) = tokio::join!(read, self.readiness.takes_objections(store));
        let reached = matches!(read, Ok(Ok(())));
        let help = "Whether this scrape could begin a write as an objection does.";
        stored.family("takes_objections", help, &[])?.set(&[], Some(takes_objections.into()));
        stored
            .family("database_up", "Whether this scrape could read the database.", &[])?
            .set(&[], Some(reached.into()));
        stored.family("replica", "1 for a process that serves lists.", &[])?.set(&[], snapshot.map(|_| 1.0));
        stored.family("worker", "1 for a process that runs jobs.", &[])?.set(&[], self.runs_jobs.then_some(1.0));
        let help = "Statements that failed because the database's disk is full, failing or read-only.";
        let failures = IntCounter::new("recuse_storage_failures_total", help).map_err(metrics_error)?;
        failures.inc_by(storage_failures());
        stored.0.register(Box::new(failures)).map_err(metrics_error)?;

        let damaged =
            stored.family("weights_damaged", "Whether a model or an eraser in use failed its checks.", &[])?;
        damaged.set(&[], snapshot.map(|snapshot| snapshot.is_damaged().into()));
        let help = "How far the vectors that callers send lie from those that the module was fitted on, in deviations.";
        let drifted = stored.family("vector_drift", help, &["attribute"])?;
        for (name, distance) in serving.into_iter().flat_map(|(snapshot, drift)| drift.distances(snapshot)) {
            drifted.set(&[name.as_str()], Some(distance));
        }

        TextEncoder::new()
            .encode_to_string(&[self.registry.gather(), stored.0.gather()].concat())
            .map_err(metrics_error)
    }
}

/// What the database says, read anew for each scrape, so that all replicas agree.
struct Gauges(Registry);

struct Family(GaugeVec);

impl Family {
    fn set(&self, labels: &[&str], value: Option<f64>) {
        if let Some(value) = value {
            self.0.with_label_values(labels).set(value);
        }
    }
}

impl Gauges {
    fn family(&self, name: &str, help: &str, labels: &[&str]) -> Result<Family> {
        let family = GaugeVec::new(Opts::new(name, help).namespace("recuse"), labels).map_err(metrics_error)?;
        self.0.register(Box::new(family.clone())).map_err(metrics_error)?;
        Ok(Family(family))
    }

    async fn read(&self, store: &Store, snapshot: Option<&Snapshot>) -> Result<()> {
        let mut read = store.read().await?;
        self.family("revision", "The database's revision.", &[])?.set(&[], Some(read.state().await?.revision as f64));
        let requests = self.family("unlearning_requests", "Unlearning requests, by status.", &["status"])?;
        for (status, count) in Status::VARIANTS.iter().map(|&status| (status, 0)).chain(read.request_counts().await?) {
            requests.set(&[&status.to_string()], Some(count as f64));
        }

        let jobs = self.family("open_jobs", "Jobs that are queued or running.", &["status"])?;
        let ages = self.family("oldest_job_age_seconds", "How long ago the oldest such job was filed.", &["status"])?;
        let abandoned = self.family("abandoned_jobs", "Running jobs whose worker is gone.", &[])?;
        abandoned.set(&[], Some(read.abandoned_jobs().await? as f64));
        let now = Utc::now();
        let age_of = |time: DateTime<Utc>| (now - time).as_seconds_f64().max(0.0);
        let none = [JobStatus::Queued, JobStatus::Running];
        for (status, count, oldest) in none.map(|status| (status, 0, now)).into_iter().chain(read.open_jobs().await?) {
            jobs.set(&[&status.to_string()], Some(count as f64));
            ages.set(&[&status.to_string()], Some(age_of(oldest)));
        }

        let help = "How long ago the oldest deletion that is not complete was made, or 0.";
        let oldest = read.oldest_pending_deletion().await?.unwrap_or(now);
        self.family("oldest_pending_deletion_seconds", help, &[])?.set(&[], Some(age_of(oldest)));

        let active_modules = read.active_modules().await?;
        if let Some(version) = active_modules.model_version {
            let model = read.model(version).await?;
            self.family("model_age_seconds", "How long ago the active model was stored.", &[])?
                .set(&[], Some(age_of(model.created_at)));
            self.family("retraining_failures", "Retrainings that have failed since then.", &[])?
                .set(&[], Some(failed_retrainings(&mut read, &model).await?.len() as f64));
            let kind = model.model.to_string();
            let ndcg = model.report.accuracy.map(|accuracy| accuracy.ndcg_at_10);
            for (name, help, value) in [
                ("model_version", "The active model's version.", Some(version as f64)),
                ("model_training_seconds", "How long the active model trained.", Some(model.report.seconds)),
                ("model_ndcg", "The active model's NDCG@10.", ndcg),
            ] {
                self.family(name, help, &["model"])?.set(&[&kind], value);
            }
        }

        let in_force =
            self.family("module_in_force", "The version of each module in force.", &["attribute", "method"])?;
        let seconds =
            self.family("module_training_seconds", "How long each module in force trained.", &["attribute"])?;
        let attack = self.family(
            "module_attack_auc",
            "The strongest attacker's AUC in the newest audit.",
            &["attribute", "sees", "stage"],
        )?;
        let ndcg = self.family("module_ndcg", "NDCG@10 of the audit users.", &["attribute", "stage"])?;
        let help = "The share of top-10 places in which the classes differ.";
        let exposure = self.family("module_exposure_gap", help, &["attribute", "stage"])?;
        let age =
            self.family("audit_age_seconds", "How long ago each module in force was last audited.", &["attribute"])?;
        let outdated =
            self.family("audit_outdated", "Whether the data has changed since that audit.", &["attribute"])?;
        for NewestAudit { module, audit, at, is_outdated } in newest_audits(&mut read).await? {
            let name = module.attribute.as_str();
            age.set(&[name], Some(age_of(at)));
            outdated.set(&[name], Some(is_outdated.into()));
            if let Some(gaps) = &audit.exposure {
                exposure.set(&[name, "before"], Some(gaps.gap_before.value));
                exposure.set(&[name, "after"], Some(gaps.gap_after.value));
                exposure.set(&[name, "by_chance"], Some(gaps.gap_by_chance));
            }
            in_force.set(&[name, &module.config.method.to_string()], Some(module.version as f64));
            seconds.set(&[name], Some(module.training_seconds));
            for &channel in Channel::VARIANTS {
                attack.set(&[name, &channel.to_string(), "before"], audit.auc_before(channel));
                attack.set(&[name, &channel.to_string(), "after"], audit.auc_after(channel));
            }
            ndcg.set(&[name, "before"], audit.ndcg_before);
            ndcg.set(&[name, "after"], audit.ndcg_after);
        }

        if let Some(snapshot) = snapshot {
            let help = "Active requests whose limits are missed in the newest audit of their users' modules.";
            let over_limit = self.family("requests_over_limit", help, &["attribute"])?;
            for (name, count) in Warnings::read(&mut read, snapshot).await?.requests_over_limit(&mut read).await? {
                over_limit.set(&[name.as_str()], Some(count as f64));
            }
        }
        Ok(())
    }
}
