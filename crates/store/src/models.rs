use chrono::{DateTime, Utc};
use recuse_core::blob::Blob;
use recuse_core::error::{Code, Result};
use recuse_core::training::{ModelConfig, Privacy, TrainingReport};
use sqlx::any::AnyRow;

use crate::columns::{Columns, json};
use crate::event_kinds::EventKind;
use crate::events::Subject;
use crate::paging::{Page, Window};
use crate::transaction::{ReadTransaction, WriteTransaction};

macro_rules! select_models {
    ($rest:literal) => {
        concat!("SELECT models.*, state.model_version AS active FROM models, state ", $rest)
    };
}

#[derive(Clone, Debug)]
pub struct ModelRecord {
    pub version: i64,
    /// Its kind, or `imported`.
    pub model: String,
    pub seed: Option<u64>,
    /// Set if it was trained on randomised feedback.
    pub privacy: Option<PrivacyRecord>,
    /// Whether it is the one being served.
    pub active: bool,
    pub report: TrainingReport,
    /// SHA-256 of the stored weights.
    pub checksum: String,
    pub created_at: DateTime<Utc>,
    /// Only the report shows deleted models.
    pub deleted_at: Option<DateTime<Utc>>,
}

#[derive(Clone, Debug)]
pub struct PrivacyRecord {
    pub privacy: Privacy,
    /// What the mechanism guarantees, in words.
    pub guarantee: String,
}

fn record(row: &AnyRow) -> Result<ModelRecord> {
    let version = row.field("version")?;
    let config: Option<ModelConfig> = row.maybe_json("recipe")?;
    let privacy = config.and_then(|config| config.privacy);
    Ok(ModelRecord {
        version,
        model: config.map_or("imported".into(), |config| config.model.to_string()),
        seed: config.map(|config| config.seed),
        privacy: privacy.map(|privacy| PrivacyRecord { privacy, guarantee: privacy.guarantee() }),
        active: row.field::<Option<i64>>("active")? == Some(version),
        report: row.json("report")?,
        checksum: row.field("checksum")?,
        created_at: row.time("created_at")?,
        deleted_at: row.maybe_time("deleted_at")?,
    })
}

fn about(version: i64) -> Subject {
    Subject { model_version: Some(version), ..Subject::default() }
}

impl ReadTransaction {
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

    pub async fn model_blob(&mut self, version: i64) -> Result<Blob> {
        self.model(version).await?;
        self.blob(sql!("SELECT blob, checksum FROM models WHERE version = $1", version), format!("model {version}"))
            .await
    }
}

impl WriteTransaction {
    /// Stores a model without serving it, and returns its version. An imported one has no recipe.
    pub async fn add_model(
        &mut self,
        config: Option<ModelConfig>,
        report: &TrainingReport,
        blob: &Blob,
    ) -> Result<i64> {
        let version = self.next("models").await?;
        let id = self.put_blob(blob).await?;
        let text = "INSERT INTO models VALUES ($1, $2, $3, $4, $5, $6, NULL)";
        self.run(sql!(text, version, config.as_ref().map(json), json(report), id, &blob.checksum, self.now)).await?;
        self.log(EventKind::ModelStored, about(version)).await?;
        Ok(version)
    }

    /// The same transaction must make its own modules the active ones.
    pub async fn activate_model(&mut self, version: i64) -> Result<()> {
        // It may have been deleted while they were fitted.
        self.model(version).await?;
        self.run(sql!("UPDATE state SET model_version = $1", version)).await?;
        self.log(EventKind::ModelActivated, about(version)).await
    }

    /// Deletes its weights and those of its modules and guards. Their records stay, as evidence.
    pub async fn delete_model(&mut self, version: i64) -> Result<ModelRecord> {
        let record = self.model(version).await?;
        let text = "DELETE FROM blob_chunks WHERE blob IN (SELECT blob FROM models WHERE version = $1
                    UNION SELECT blob FROM modules WHERE model_version = $1 UNION SELECT blob FROM guards WHERE model_version = $1)";
        self.run(sql!(text, version)).await?;
        self.run(sql!("UPDATE models SET deleted_at = $2 WHERE version = $1", version, self.now)).await?;
        self.log(EventKind::ModelDeleted, about(version)).await?;
        Ok(ModelRecord { deleted_at: DateTime::from_timestamp_micros(self.now), ..record })
    }
}
