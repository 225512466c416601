//! Jobs.

use chrono::{DateTime, NaiveDate, Utc};
use recuse_core::audit::Limits;
use recuse_core::dataset::AttributeName;
use recuse_core::erasure::Overrides;
use recuse_core::error::Error;
use recuse_store::{self as store, Actor, JobStatus};
use serde::Serialize;
use uuid::Uuid;

use super::audit::Audit;
use super::models::ModelConfig;

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Job {
    id: Uuid,
    task: Task,
    status: JobStatus,
    /// The model that it trained, as soon as that is stored.
    model_version: Option<i64>,
    /// The module that it made current.
    module_version: Option<i64>,
    /// The audit of that module, or of the one that missed its limits.
    audit: Option<Audit>,
    error: Option<Error>,
    /// How often a worker has started it.
    attempts: i64,
    requested_by: Actor,
    created_at: DateTime<Utc>,
    finished_at: Option<DateTime<Utc>>,
}

impl From<store::Job> for Job {
    fn from(job: store::Job) -> Self {
        Self {
            id: job.id,
            task: job.task.into(),
            status: job.status,
            model_version: job.model_version,
            module_version: job.module_version,
            audit: job.audit.map(Into::into),
            error: job.error,
            attempts: job.attempts,
            requested_by: job.requested_by,
            created_at: job.created_at,
            finished_at: job.finished_at,
        }
    }
}

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(tag = "kind", rename_all = "snake_case")]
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
    /// The service trains the model `version` again.
    Retrain {
        version: i64,
    },
    /// Audits what is in force.
    Audit {
        /// Set for a weekly one: the day on which it fell due.
        due: Option<NaiveDate>,
    },
    /// The service fits the erasers of sets of attributes that have come into use, as by a withdrawal.
    FitSets {
        /// For each set, its modules' versions.
        sets: Vec<Vec<i64>>,
    },
    /// Fits the erasers that a rollout lacks, and starts it unless it is running.
    PrepareRollout {
        rollout: Uuid,
    },
}

impl From<store::Task> for Task {
    fn from(task: store::Task) -> Self {
        match task {
            store::Task::Unlearn => Self::Unlearn,
            store::Task::TrainModule { attribute, overrides, limits } => {
                Self::TrainModule { attribute, overrides, limits }
            }
            store::Task::ActivateModule { version } => Self::ActivateModule { version },
            store::Task::ActivateModel { version } => Self::ActivateModel { version },
            store::Task::TrainModel { config, activate } => Self::TrainModel { config: config.into(), activate },
            store::Task::Retrain { version, .. } => Self::Retrain { version },
            store::Task::PrepareRollout { rollout, .. } => Self::PrepareRollout { rollout },
            store::Task::Audit { due } => Self::Audit { due },
            store::Task::FitSets { sets } => Self::FitSets { sets: sets.into_iter().map(|set| set.0).collect() },
        }
    }
}
