//! The durable queue. A worker holds a job under a lease, and publishes only while it still does.

use std::time::Duration;

use chrono::{DateTime, NaiveDate, Utc};
use recuse_core::audit::{Audit, Limits};
use recuse_core::blob::sha256;
use recuse_core::dataset::AttributeName;
use recuse_core::erasure::Overrides;
use recuse_core::error::{Code, Error, Result};
use recuse_core::training::ModelConfig;
use serde::{Deserialize, Serialize};
use sqlx::any::AnyRow;
use uuid::Uuid;
use uuid::fmt::Simple;

use crate::db::columns::{Columns, json};
use crate::db::event::{Actor, EventKind, Subject};
use crate::db::paging::{Page, Window};
use crate::db::transaction::ReadTransaction;
use crate::db::write::WriteTransaction;
use crate::failure::Failure;
use crate::models::erasers::ModuleSet;
use crate::upgrade::{stored_audit, without_retired_params};

#[derive(Clone, Debug, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Task {
    /// Puts the request with the job's id in force.
    Unlearn,
    TrainModule {
        attribute: AttributeName,
        #[serde(flatten)]
        overrides: Box<Overrides>,
        limits: Limits,
    },
    ActivateModule {
        version: i64,
    },
    ActivateModel {
        version: i64,
    },
    TrainModel {
        #[serde(flatten)]
        config: ModelConfig,
        activate: bool,
    },
    /// Trains the active model again, and serves the new one unless it is worse. Workers queue it themselves.
    Retrain {
        /// The model that was active when it fell due.
        version: i64,
        /// When the data had last changed by then.
        data_revision: i64,
    },
    /// Audits what is in force, on the data as it is now.
    Audit {
        /// Set if a worker queued it: the day on which it fell due.
        due: Option<NaiveDate>,
    },
    /// Fits the erasers of the sets of attributes that are in use and have none. Workers queue it themselves.
    FitSets {
        /// Those that were missing when it was queued.
        sets: Vec<ModuleSet>,
    },
    /// Fits the erasers that a rollout lacks, and starts it unless it is running.
    PrepareRollout {
        rollout: Uuid,
        /// If a worker queued it for a running rollout: the attributes of the sets that were missing then.
        sets: Vec<Vec<AttributeName>>,
    },
}

impl Task {
    /// The subject of the task's `JobFailed` event. `None` for requests, which log their own.
    fn subject(&self) -> Option<Subject> {
        let none = Subject::default();
        match self {
            Self::Unlearn => None,
            Self::TrainModule { attribute, .. } => Some(Subject { attribute: Some(attribute.clone()), ..none }),
            Self::ActivateModule { version } => Some(Subject { module_version: Some(*version), ..none }),
            Self::ActivateModel { version } | Self::Retrain { version, .. } => {
                Some(Subject { model_version: Some(*version), ..none })
            }
            Self::TrainModel { .. } | Self::Audit { .. } | Self::FitSets { .. } | Self::PrepareRollout { .. } => {
                Some(none)
            }
        }
    }

    pub fn lane(&self) -> Lane {
        match self {
            Self::TrainModel { .. } | Self::Retrain { .. } => Lane::Training,
            Self::Audit { .. } => Lane::Audit,
            Self::FitSets { .. } => Lane::Sets,
            Self::PrepareRollout { .. } => Lane::Rollout,
            Self::TrainModule { .. } | Self::ActivateModule { .. } | Self::ActivateModel { .. } => Lane::Change,
            Self::Unlearn => Lane::Erasure,
        }
    }

    /// The sets that it was queued to fit, if it is such a task.
    pub fn sets(&self) -> &[ModuleSet] {
        if let Self::FitSets { sets } = self { sets } else { &[] }
    }

    /// A job id derived from the task, so that the job runs once however many workers find it due.
    pub fn own_id(&self) -> Uuid {
        Uuid::try_parse(&sha256(json(self).as_bytes())[..Simple::LENGTH]).expect("a digest is hexadecimal")
    }
}

/// Each worker runs one job of each lane at a time, so that no request waits for another kind of job.
#[derive(Clone, Copy, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Lane {
    /// The erasers that a request needs.
    Erasure,
    /// The erasers of the sets that withdrawals and merges bring into use.
    Sets,
    /// Replacing modules, and activating modules and models.
    Change,
    Training,
    Audit,
    Rollout,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum JobStatus {
    Queued,
    Running,
    Succeeded,
    Failed,
    Cancelled,
}

#[derive(Clone, Debug)]
pub struct Job {
    pub id: Uuid,
    pub task: Task,
    pub status: JobStatus,
    /// The model that the job trained, set as soon as the model is stored.
    pub model_version: Option<i64>,
    /// The module that the job made current.
    pub module_version: Option<i64>,
    /// The audit of that module, or of the one that missed its limits.
    pub audit: Option<Audit>,
    pub error: Option<Error>,
    /// How often a worker has started the job.
    pub attempts: i64,
    pub requested_by: Actor,
    pub created_at: DateTime<Utc>,
    pub finished_at: Option<DateTime<Utc>>,
}

pub struct Lease {
    pub job: Job,
    token: String,
}

impl Lease {
    /// How long a lease lasts without renewal, and so how long a dead worker's job waits for the next worker.
    pub const TERM: Duration = Duration::from_secs(10);
}

macro_rules! select_jobs {
    ($($rest:expr),+) => {
        concat!(
            "SELECT jobs.*, COALESCE(audit, rejected_audit) AS audit FROM jobs LEFT JOIN modules ON version = module_version ",
            $($rest),+
        )
    };
}

fn job(row: &AnyRow) -> Result<Job> {
    Ok(Job {
        id: row.parsed("id")?,
        task: without_retired_params(row, "task")?,
        status: row.parsed("status")?,
        model_version: row.field("model_version")?,
        module_version: row.field("module_version")?,
        audit: stored_audit(row)?,
        error: row.maybe_json("error")?,
        attempts: row.field("attempts")?,
        requested_by: Actor(row.field("requested_by")?),
        created_at: row.time("created_at")?,
        finished_at: row.maybe_time("finished_at")?,
    })
}

impl ReadTransaction {
    pub async fn job(&mut self, id: Uuid) -> Result<Job> {
        let found = self.first(sql!(select_jobs!("WHERE id = $1"), id.to_string()), job).await?;
        found.ok_or_else(|| Code::NotFound.because(format!("there is no job {id}")))
    }

    pub async fn has_job(&mut self, id: Uuid) -> Result<bool> {
        self.any(sql!("SELECT number FROM jobs WHERE id = $1", id.to_string())).await
    }

    /// The trainings, activations and audits: the jobs of requests are left out.
    pub async fn jobs(&mut self, window: Window) -> Result<Page<Job>> {
        let text = select_jobs!("WHERE NOT EXISTS (SELECT 1 FROM requests WHERE requests.id = jobs.id)");
        self.page(sql!(window.over(text, "number")), window, job).await
    }

    /// The oldest job whose lease has run out, or else the oldest that is queued.
    pub async fn next_job(&mut self, lane: Lane) -> Result<Option<Job>> {
        let abandoned =
            select_jobs!("WHERE status = 'running' AND lane = $1 AND lease_until < $2 ORDER BY number LIMIT 1");
        let queued = select_jobs!("WHERE status = 'queued' AND lane = $1 ORDER BY number LIMIT 1");
        let now = self.clock().await?;
        match self.first(sql!(abandoned, <&str>::from(lane), now), job).await? {
            None => self.first(sql!(queued, <&str>::from(lane)), job).await,
            found => Ok(found),
        }
    }

    /// The newest jobs of the retraining, newest first.
    pub async fn retrainings(&mut self, limit: i64) -> Result<Vec<Job>> {
        let text = select_jobs!(
            "WHERE status IN ('queued', 'running', 'succeeded', 'failed', 'cancelled') AND lane = 'training' ",
            r#"AND task LIKE '{"kind":"retrain"%' ORDER BY number DESC LIMIT $1"#
        );
        self.all(sql!(text, limit), job).await
    }

    /// The models that a queued or running job is to activate, or has trained and not yet activated.
    pub async fn models_in_jobs(&mut self) -> Result<Vec<i64>> {
        let jobs = self
            .all(sql!(select_jobs!("WHERE status IN ('queued', 'running') AND lane IN ('change', 'training')")), job)
            .await?;
        let needed =
            |job: Job| if let Task::ActivateModel { version } = job.task { Some(version) } else { job.model_version };
        Ok(jobs.into_iter().filter_map(needed).collect())
    }

    pub async fn newest_job(&mut self, lane: Lane) -> Result<Option<Job>> {
        let text = select_jobs!(
            "WHERE status IN ('queued', 'running', 'succeeded', 'failed', 'cancelled') AND lane = $1 ORDER BY number DESC LIMIT 1"
        );
        self.first(sql!(text, <&str>::from(lane)), job).await
    }

    pub async fn is_busy(&mut self, lane: Lane) -> Result<bool> {
        self.any(sql!(
            "SELECT number FROM jobs WHERE status IN ('queued', 'running') AND lane = $1 LIMIT 1",
            <&str>::from(lane)
        ))
        .await
    }

    pub async fn has_queued(&mut self, lane: Lane, at_least: i64) -> Result<bool> {
        let text = "SELECT number FROM jobs WHERE status = 'queued' AND lane = $1 LIMIT 1 OFFSET $2";
        self.any(sql!(text, <&str>::from(lane), at_least - 1)).await
    }

    /// For queued and for running jobs: how many there are, and when the oldest was filed.
    pub async fn open_jobs(&mut self) -> Result<Vec<(JobStatus, i64, DateTime<Utc>)>> {
        let text = "SELECT status, COUNT(*) AS count, MIN(created_at) AS oldest FROM jobs
                    WHERE status IN ('queued', 'running') GROUP BY status";
        self.all(sql!(text), |row| Ok((row.parsed("status")?, row.field("count")?, row.time("oldest")?))).await
    }

    /// How many running jobs have a lease that has run out, and so no worker.
    pub async fn abandoned_jobs(&mut self) -> Result<i64> {
        let now = self.clock().await?;
        self.one(sql!("SELECT COUNT(*) FROM jobs WHERE status = 'running' AND lease_until < $1", now)).await?.field(0)
    }

    /// Whether `lease` is still held: false once the job was cancelled, or another worker took it over.
    pub async fn holds(&mut self, lease: &Lease) -> Result<bool> {
        let text = "SELECT number FROM jobs WHERE id = $1 AND lease = $2 AND status = 'running'";
        self.any(sql!(text, lease.job.id.to_string(), &lease.token)).await
    }
}

impl WriteTransaction {
    pub async fn add_job(&mut self, id: Uuid, task: &Task) -> Result<()> {
        let lane = <&str>::from(task.lane());
        let text = "INSERT INTO jobs (number, id, task, lane, status, requested_by, attempts, created_at)
                    VALUES ($1, $2, $3, $4, 'queued', $5, 0, $6)";
        self.queued_job = true;
        let number = self.next("jobs").await?;
        self.run(sql!(text, number, id.to_string(), json(task), lane, self.actor.0.clone(), self.now)).await.map(drop)
    }

    /// Records the model that the job trained, so that a worker who takes the job over does not train again.
    pub async fn keep_job_model(&mut self, lease: &Lease, version: i64) -> Result<()> {
        self.run(sql!("UPDATE jobs SET model_version = $2 WHERE id = $1", lease.job.id.to_string(), version))
            .await
            .map(drop)
    }

    pub async fn claim_job(&mut self, lane: Lane) -> Result<Option<Lease>> {
        let Some(job) = self.next_job(lane).await? else { return Ok(None) };
        let lease = Lease { job: Job { attempts: job.attempts + 1, ..job }, token: Uuid::new_v4().to_string() };
        let id = lease.job.id.to_string();
        let text = "UPDATE jobs SET status = 'running', attempts = $2, lease = $3 WHERE id = $1";
        self.run(sql!(text, &id, lease.job.attempts, &lease.token)).await?;
        self.run(sql!("UPDATE requests SET status = 'training' WHERE id = $1 AND status = 'queued'", &id)).await?;
        self.renew(&lease).await?;
        Ok(Some(lease))
    }

    pub async fn renew(&mut self, lease: &Lease) -> Result<()> {
        let text = "UPDATE jobs SET lease_until = $3 WHERE id = $1 AND lease = $2";
        let until = self.now + Lease::TERM.as_micros() as i64;
        self.run(sql!(text, lease.job.id.to_string(), &lease.token, until)).await.map(drop)
    }

    /// Requeues a job without counting the attempt, for a worker that is shutting down.
    pub async fn release(&mut self, lease: &Lease) -> Result<()> {
        if self.holds(lease).await? {
            let id = lease.job.id.to_string();
            self.run(sql!("UPDATE jobs SET status = 'queued', attempts = attempts - 1 WHERE id = $1", &id)).await?;
            self.run(sql!("UPDATE requests SET status = 'queued' WHERE id = $1 AND status = 'training'", &id)).await?;
        }
        Ok(())
    }

    /// Ends a job. `outcome` is the module that it made current, if any, or why it failed.
    pub async fn finish_job(&mut self, lease: &Lease, outcome: Result<Option<i64>, &Failure>) -> Result<()> {
        if let (Err(failure), Some(subject)) = (outcome, lease.job.task.subject()) {
            let detail = format!("{}: {}", <&str>::from(&lease.job.task).replace('_', " "), failure.error);
            self.log(EventKind::JobFailed, Subject { detail: Some(detail), ..subject });
        }
        let query = sql!(
            "UPDATE jobs SET status = $2, module_version = $3, error = $4, rejected_audit = $5, finished_at = $6 WHERE id = $1",
            lease.job.id.to_string(),
            outcome.map_or(JobStatus::Failed, |_| JobStatus::Succeeded).to_string(),
            outcome.ok().flatten(),
            outcome.err().map(|failure| json(&failure.error)),
            outcome.err().and_then(|failure| failure.audit.as_ref().map(json)),
            self.now,
        );
        self.run(query).await.map(drop)
    }

    pub async fn cancel_job(&mut self, id: Uuid) -> Result<()> {
        let text =
            "UPDATE jobs SET status = 'cancelled', finished_at = $2 WHERE id = $1 AND status IN ('queued', 'running')";
        self.run(sql!(text, id.to_string(), self.now)).await.map(drop)
    }
}
