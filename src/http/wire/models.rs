//! Models, and how they are trained.

use chrono::{DateTime, Utc};
use recuse_core::ranking::{Accuracy, VisitFit};
use recuse_core::training::{self, ModelKind, Privacy};
use recuse_store::{self as store, PrivacyRecord};
use serde::Serialize;

#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ModelRecord {
    version: i64,
    /// Its kind, or `imported`.
    model: String,
    seed: Option<u64>,
    /// Set if it was trained on randomised feedback.
    privacy: Option<PrivacyRecord>,
    /// Whether it is the one being served.
    active: bool,
    #[serde(flatten)]
    report: TrainingReport,
    /// SHA-256 of the stored weights.
    checksum: String,
    created_at: DateTime<Utc>,
    /// Only the report shows deleted models.
    deleted_at: Option<DateTime<Utc>>,
}

impl From<store::ModelRecord> for ModelRecord {
    fn from(model: store::ModelRecord) -> Self {
        Self {
            version: model.version,
            model: model.model,
            seed: model.seed,
            privacy: model.privacy,
            active: model.active,
            report: model.report.into(),
            checksum: model.checksum,
            created_at: model.created_at,
            deleted_at: model.deleted_at,
        }
    }
}

/// How a model is trained.
#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = ModelRecipe))]
pub struct ModelConfig {
    /// Null if the training chooses it by the data. The model's record then names it.
    model: Option<ModelKind>,
    /// It has no say in the noise of `privacy`.
    seed: u64,
    privacy: Option<Privacy>,
    /// Null if the training chooses them.
    dimensions: Option<usize>,
    /// Null for the default.
    max_interactions: Option<u32>,
}

impl From<training::ModelConfig> for ModelConfig {
    fn from(config: training::ModelConfig) -> Self {
        Self {
            model: (!config.chooses_model).then_some(config.model),
            seed: config.seed,
            privacy: config.privacy,
            dimensions: config.dim(),
            max_interactions: config.max_interactions.map(Into::into),
        }
    }
}

/// How this very model did on withheld interactions: each audit user's last one, or for an imported model its holdout.
#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct TrainingReport {
    /// Null if no user has enough interactions to withhold any.
    accuracy: Option<Accuracy>,
    /// The same for a list of the most popular items.
    most_popular: Option<Accuracy>,
    test_users: usize,
    /// The model may have been trained on the interactions that it was tested on, which flatters it.
    in_sample: bool,
    /// 0 for an imported model, as is `seconds`.
    rounds: usize,
    seconds: f64,
    /// Such as that it loses to the popular list.
    warnings: Vec<String>,
    /// What the service chose by itself, and why.
    choices: Vec<String>,
    /// How the lists for each kind of visit blend in the trend. A kind that is missing gets the model's own list.
    visits: Vec<VisitFit>,
}

impl From<training::TrainingReport> for TrainingReport {
    fn from(report: training::TrainingReport) -> Self {
        Self {
            warnings: report.warning().into_iter().collect(),
            accuracy: report.accuracy,
            most_popular: report.most_popular,
            test_users: report.test_users,
            in_sample: report.in_sample,
            rounds: report.rounds,
            seconds: report.seconds,
            choices: report.choices,
            visits: report.visits,
        }
    }
}
