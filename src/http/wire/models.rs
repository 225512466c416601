//! Models, and how they are trained.

use chrono::{DateTime, Utc};
use recuse_core::{ranking, training};
use recuse_store as store;
use serde::Serialize;
use utoipa::ToSchema;

use super::values::Epsilon;

#[derive(Serialize, ToSchema)]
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
            privacy: model.privacy.map(Into::into),
            active: model.active,
            report: model.report.into(),
            checksum: model.checksum,
            created_at: model.created_at,
            deleted_at: model.deleted_at,
        }
    }
}

/// How a model is trained.
#[derive(Serialize, ToSchema)]
#[schema(as = ModelRecipe)]
pub struct ModelConfig {
    model: ModelKind,
    /// It has no say in the noise of `privacy`.
    seed: u64,
    privacy: Option<Privacy>,
    dimensions: usize,
}

impl From<training::ModelConfig> for ModelConfig {
    fn from(config: training::ModelConfig) -> Self {
        Self {
            model: config.model.into(),
            seed: config.seed,
            privacy: config.privacy.map(Into::into),
            dimensions: config.dim(),
        }
    }
}

wire_enum! {
    #[serde(rename_all = "lowercase")]
    pub enum ModelKind for training::ModelKind {
        /// Decaying sums of the history's item vectors, through a small network. It follows each click.
        Recency,
        /// SASRec: self-attention over the newest items. It follows each click too, and is slower.
        Sasrec,
        /// Matrix factorisation, trained with BPR.
        Mf,
        /// Matrix factorisation smoothed over the interaction graph.
        Lightgcn,
        /// NeuMF: a weighted dot product plus a neural network.
        Ncf,
        /// Deep matrix factorisation: two towers over the interaction matrix.
        Dmf,
        /// Matrix factorisation on every cell of the interaction matrix, without sampling.
        Enmf,
        /// A variational autoencoder of the history.
        Multvae,
    }
}

/// How this very model did on withheld interactions: each audit user's last one, or for an imported model its holdout.
#[derive(Serialize, ToSchema)]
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
}

impl From<training::TrainingReport> for TrainingReport {
    fn from(report: training::TrainingReport) -> Self {
        Self {
            warnings: report.warning().into_iter().collect(),
            accuracy: report.accuracy.map(Into::into),
            most_popular: report.most_popular.map(Into::into),
            test_users: report.test_users,
            in_sample: report.in_sample,
            rounds: report.rounds,
            seconds: report.seconds,
        }
    }
}

#[derive(Serialize, ToSchema)]
pub struct Accuracy {
    hr_at_5: f64,
    ndcg_at_5: f64,
    hr_at_10: f64,
    ndcg_at_10: f64,
}

impl From<ranking::Accuracy> for Accuracy {
    fn from(accuracy: ranking::Accuracy) -> Self {
        Self {
            hr_at_5: accuracy.hr_at_5,
            ndcg_at_5: accuracy.ndcg_at_5,
            hr_at_10: accuracy.hr_at_10,
            ndcg_at_10: accuracy.ndcg_at_10,
        }
    }
}

#[derive(Serialize, ToSchema)]
pub struct PrivacyRecord {
    #[serde(flatten)]
    privacy: Privacy,
    /// What the mechanism guarantees, in words.
    guarantee: String,
}

impl From<store::PrivacyRecord> for PrivacyRecord {
    fn from(record: store::PrivacyRecord) -> Self {
        Self { privacy: record.privacy.into(), guarantee: record.guarantee }
    }
}

#[derive(Serialize, ToSchema)]
pub struct Privacy {
    mechanism: Mechanism,
    epsilon: Epsilon,
}

impl From<training::Privacy> for Privacy {
    fn from(privacy: training::Privacy) -> Self {
        Self { mechanism: privacy.mechanism.into(), epsilon: privacy.epsilon.into() }
    }
}

wire_enum! {
    #[serde(rename_all = "kebab-case")]
    pub enum Mechanism for training::Mechanism {
        /// The study's: swaps some positives for random items. It gives deniability, and is not epsilon-DP.
        Substitution,
        /// Flips every cell of the interaction matrix with the same probability. It is epsilon-DP for each interaction.
        RandomisedResponse,
    }
}
