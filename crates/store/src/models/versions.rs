use chrono::{DateTime, Utc};
use recuse_core::blob::Blob;
use recuse_core::dataset::{UserSamples, UserVectors};
use recuse_core::error::{Code, Result};
use recuse_core::training::{ModelConfig, Privacy, TrainingReport};
use serde::Serialize;
use sqlx::any::AnyRow;

use crate::db::columns::{Columns, json};
use crate::db::event::{EventKind, Subject};
use crate::db::paging::{Page, Window};
use crate::db::transaction::ReadTransaction;
use crate::db::write::WriteTransaction;

macro_rules! select_models {
    ($rest:literal) => {
        concat!(
            "SELECT *, (SELECT model_version FROM state ORDER BY revision DESC LIMIT 1) AS active FROM models ",
            $rest
        )
    };
}

#[derive(Clone, Debug)]
pub struct ModelRecord {
    pub version: i64,
    /// The model's kind, or `imported`.
    pub model: String,
    /// `None` for an imported model.
    pub config: Option<ModelConfig>,
    pub seed: Option<u64>,
    /// Set if the model was trained on randomised feedback.
    pub privacy: Option<PrivacyRecord>,
    /// Whether this is the model being served.
    pub active: bool,
    pub report: TrainingReport,
    /// SHA-256 of the stored weights.
    pub checksum: String,
    pub created_at: DateTime<Utc>,
    /// Set once the model is deleted. Only the report shows deleted models.
    pub deleted_at: Option<DateTime<Utc>>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct PrivacyRecord {
    #[serde(flatten)]
    pub privacy: Privacy,
    /// What the mechanism guarantees, in words.
    pub guarantee: String,
}

pub struct NewModel {
    /// `None` for an imported model.
    pub config: Option<ModelConfig>,
    pub report: TrainingReport,
    /// The weights, without the user vectors.
    pub blob: Blob,
    pub users: UserVectors,
    pub samples: Option<UserSamples>,
    pub horizon: Horizon,
}

/// How far the data went that a fit read: it has seen no later user, and none who was deleted by then.
#[derive(Clone, Copy)]
pub struct Horizon {
    pub revision: i64,
    /// The users' keys were under this.
    pub users: i64,
}

pub struct StagedModel<'a> {
    model: &'a NewModel,
    blob: i64,
    vectors_checksum: String,
}

fn record(row: &AnyRow) -> Result<ModelRecord> {
    let version = row.field("version")?;
    let config: Option<ModelConfig> = row.maybe_json("recipe")?;
    let privacy = config.and_then(|config| config.privacy);
    Ok(ModelRecord {
        version,
        model: config.map_or("imported".into(), |config| config.model.to_string()),
        config,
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

    pub async fn horizon(&mut self) -> Result<Horizon> {
        let users = self.first(sql!("SELECT taken FROM counters WHERE name = 'users'"), |row| row.field(0)).await?;
        Ok(Horizon { revision: self.state().await?.revision, users: users.unwrap_or(0) })
    }

    /// The revision whose data a model was trained on.
    pub async fn trained_at(&mut self, version: i64) -> Result<i64> {
        self.one(sql!("SELECT COALESCE(MIN(read_revision), 0) FROM fits WHERE model_version = $1", version))
            .await?
            .field(0)
    }

    pub async fn models_ever(&mut self) -> Result<Vec<ModelRecord>> {
        self.all(sql!(select_models!("ORDER BY version")), record).await
    }

    pub async fn model(&mut self, version: i64) -> Result<ModelRecord> {
        let found =
            self.first(sql!(select_models!("WHERE deleted_at IS NULL AND version = $1"), version), record).await?;
        found.ok_or_else(|| Code::NotFound.because(format!("there is no model version {version}")))
    }

    pub async fn model_bytes(&mut self, version: i64) -> Result<i64> {
        let text =
            "SELECT COALESCE(SUM(length(bytes)), 0) FROM blob_chunks JOIN models USING (blob) WHERE version = $1";
        self.one(sql!(text, version)).await?.field(0)
    }

    pub async fn model_blob(&mut self, version: i64) -> Result<Blob> {
        self.model(version).await?;
        let text = "SELECT blob, COALESCE(converted_checksum, checksum) AS checksum FROM models WHERE version = $1";
        self.blob(sql!(text, version), format!("model {version}")).await
    }
}

impl WriteTransaction {
    /// Writes a model's weights and user vectors. This is the slow part of storing it, and needs no lock.
    pub async fn stage_model<'a>(&mut self, model: &'a NewModel) -> Result<StagedModel<'a>> {
        let blob = self.put_blob(&model.blob).await?;
        self.put_user_vectors(blob, &model.users, model.samples.as_ref()).await?;
        Ok(StagedModel { model, blob, vectors_checksum: self.vectors_checksum(blob).await? })
    }

    /// Gives a staged model a version, which it returns, without activating it.
    pub async fn add_model(&mut self, StagedModel { model, blob, vectors_checksum }: StagedModel<'_>) -> Result<i64> {
        self.lock_requests().await?;
        // Users may have been deleted since the training read them.
        let text =
            "DELETE FROM user_vectors WHERE blob = $1 AND user_key IN (SELECT user_key FROM deleted_users) RETURNING *";
        self.delete_vectors(sql!(text, blob).persistent(false)).await?;

        let version = self.next("models").await?;
        let config = model.config.as_ref().map(json);
        let text = "INSERT INTO models VALUES ($1, $2, $3, $4, $5, $6, NULL, NULL, $7)";
        self.run(sql!(
            text,
            version,
            config,
            json(&model.report),
            blob,
            &model.blob.checksum,
            self.now,
            vectors_checksum
        ))
        .await?;
        self.add_fit(version, model.horizon).await?;
        self.log(EventKind::ModelStored, about(version));
        Ok(version)
    }

    /// Records what a model, or the modules and erasers that this transaction adds to it, were fitted on.
    pub async fn add_fit(&mut self, version: i64, horizon: Horizon) -> Result<()> {
        let query =
            sql!("INSERT INTO fits VALUES ($1, $2, $3, $4)", version, horizon.revision, horizon.users, self.revision);
        self.run(query).await.map(drop)
    }

    /// Makes `version` the active model. The same transaction must activate that model's modules.
    pub async fn activate_model(&mut self, version: i64) -> Result<()> {
        // The model may have been deleted while its modules were fitted.
        self.model(version).await?;
        self.serve(Some(version)).await?;
        self.log(EventKind::ModelActivated, about(version));
        Ok(())
    }

    /// Deletes the weights of a model and of its modules and erasers. Their records stay, as evidence.
    /// [`Self::drop_vectors_of_deleted_models`] deletes its user vectors.
    pub async fn delete_model(&mut self, version: i64) -> Result<ModelRecord> {
        let record = self.model(version).await?;
        let text = "DELETE FROM blob_chunks WHERE blob IN (SELECT blob FROM models WHERE version = $1
                    UNION SELECT blob FROM modules WHERE model_version = $1 UNION SELECT blob FROM erasers WHERE model_version = $1)";
        self.run(sql!(text, version)).await?;
        self.run(sql!("UPDATE models SET deleted_at = $2 WHERE version = $1", version, self.now)).await?;
        self.mark_for_vacuum().await?;
        self.log(EventKind::ModelDeleted, about(version));
        Ok(ModelRecord { deleted_at: DateTime::from_timestamp_micros(self.now), ..record })
    }
}
