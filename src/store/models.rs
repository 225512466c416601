use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use sqlx::Row;
use sqlx::any::AnyRow;
use utoipa::ToSchema;

use super::columns::{Columns, json};
use super::events::Subject;
use super::{EventKind, Page, Read, Window, Write};
use crate::error::{Code, Result};
use crate::formats::blob::Blob;
use crate::models::{Model, ModelKind, TrainingReport};
use crate::privacy::Privacy;

macro_rules! select_models {
    ($rest:literal) => {
        concat!("SELECT models.*, state.model_version AS active FROM models, state ", $rest)
    };
}

/// How a model is trained.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct ModelRecipe {
    pub model: ModelKind,
    /// It has no say in the noise of `privacy`.
    pub seed: u64,
    pub privacy: Option<Privacy>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct ModelRecord {
    pub version: i64,
    /// Its kind, or `imported`.
    pub model: String,
    pub seed: Option<u64>,
    /// Set if it was trained on randomised feedback.
    pub privacy: Option<PrivacyRecord>,
    /// Whether it is the one being served.
    pub active: bool,
    #[serde(flatten)]
    pub report: TrainingReport,
    /// SHA-256 of the stored weights.
    pub checksum: String,
    pub created_at: DateTime<Utc>,
    /// Only the report shows deleted models.
    pub deleted_at: Option<DateTime<Utc>>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct PrivacyRecord {
    #[serde(flatten)]
    pub privacy: Privacy,
    /// What the mechanism guarantees, in words.
    pub guarantee: String,
}

fn record(row: &AnyRow) -> Result<ModelRecord> {
    let (version, recipe): (_, Option<ModelRecipe>) = (row.try_get("version")?, row.maybe_json("recipe")?);
    let privacy = recipe.and_then(|recipe| recipe.privacy);
    Ok(ModelRecord {
        version,
        model: recipe.map_or("imported".into(), |recipe| recipe.model.to_string()),
        seed: recipe.map(|recipe| recipe.seed),
        privacy: privacy.map(|privacy| PrivacyRecord { privacy, guarantee: privacy.guarantee() }),
        active: row.try_get::<Option<i64>, _>("active")? == Some(version),
        report: row.json("report")?,
        checksum: row.try_get("checksum")?,
        created_at: row.time("created_at")?,
        deleted_at: row.maybe_time("deleted_at")?,
    })
}

fn about(version: i64) -> Subject {
    Subject { model_version: Some(version), ..Subject::default() }
}

impl Read {
    pub async fn models(&mut self, window: Window) -> Result<Page<ModelRecord>> {
        let text = select_models!("WHERE deleted_at IS NULL");
        self.page(sql!(window.over(text, "version")), window, record).await
    }

    pub async fn models_ever(&mut self) -> Result<Vec<ModelRecord>> {
        self.all(sql!(select_models!("ORDER BY version")), record).await
    }

    pub async fn model(&mut self, version: i64) -> Result<ModelRecord> {
        let found =
            self.first(sql!(select_models!("WHERE deleted_at IS NULL AND version = $1"), version), record).await?;
        found.ok_or_else(|| Code::NotFound.because(format!("there is no model version {version}")))
    }

    /// Without the vectors of deleted users, so that no later fit or audit uses them.
    pub async fn load_model(&mut self, version: i64) -> Result<Model> {
        self.model(version).await?;
        let owner = sql!("SELECT blob, checksum FROM models WHERE version = $1", version);
        let (blob, deleted) = (self.blob(owner, format!("model {version}")).await?, self.deletions_since(0).await?);
        let load = move || {
            let weights = blob.decode()?;
            drop(blob);
            Ok(Model::load(weights)?.forgetting(deleted.iter().map(|deletion| deletion.key)))
        };
        let failed = |_| Code::Corrupt.because(format!("libtorch cannot load model {version}"));
        tokio::task::spawn_blocking(load).await.map_err(failed)?
    }
}

impl Write {
    /// Stores a model without serving it, and returns its version. An imported one has no recipe.
    pub async fn add_model(
        &mut self,
        recipe: Option<ModelRecipe>,
        report: &TrainingReport,
        blob: &Blob,
    ) -> Result<i64> {
        let (version, id) = (self.next("models").await?, self.put_blob(blob).await?);
        let text = "INSERT INTO models VALUES ($1, $2, $3, $4, $5, $6, NULL)";
        self.run(sql!(text, version, recipe.as_ref().map(json), json(report), id, &blob.checksum, self.now)).await?;
        self.log(EventKind::ModelStored, about(version)).await?;
        Ok(version)
    }

    /// The same transaction must give it a lineup of its own modules.
    pub async fn activate_model(&mut self, version: i64) -> Result<()> {
        // It may have been deleted while they were fitted.
        self.model(version).await?;
        self.run(sql!("UPDATE state SET model_version = $1", version)).await?;
        self.log(EventKind::ModelActivated, about(version)).await
    }

    /// Deletes its weights and those of its modules and guards. Their records stay, as evidence.
    pub async fn delete_model(&mut self, version: i64) -> Result<ModelRecord> {
        let record = self.model(version).await?;
        if record.active {
            return Err(Code::ModelInUse.because(format!("model {version} is being served; activate another first")));
        }
        let text = "DELETE FROM blob_chunks WHERE blob IN (SELECT blob FROM models WHERE version = $1
                    UNION SELECT blob FROM modules WHERE model_version = $1 UNION SELECT blob FROM guards WHERE model_version = $1)";
        self.run(sql!(text, version)).await?;
        self.run(sql!("UPDATE models SET deleted_at = $2 WHERE version = $1", version, self.now)).await?;
        self.log(EventKind::ModelDeleted, about(version)).await?;
        Ok(ModelRecord { deleted_at: DateTime::from_timestamp_micros(self.now), ..record })
    }
}
