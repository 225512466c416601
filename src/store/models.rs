use chrono::{DateTime, Utc};
use serde::Serialize;
use sqlx::Row;
use sqlx::any::AnyRow;
use utoipa::ToSchema;

use super::columns::{Columns, json};
use super::events::Subject;
use super::{EventKind, Page, Read, Window, Write};
use crate::error::{Code, Result};
use crate::formats::blob::Blob;
use crate::models::{Model, ModelKind, TrainingReport};

macro_rules! select_models {
    ($rest:literal) => {
        concat!("SELECT models.*, state.model_version AS active FROM models, state ", $rest)
    };
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct ModelRecord {
    pub version: i64,
    pub model: ModelKind,
    pub seed: u64,
    /// Whether it is the one being served.
    pub active: bool,
    #[serde(flatten)]
    pub report: TrainingReport,
    /// SHA-256 of the stored weights.
    pub checksum: String,
    pub created_at: DateTime<Utc>,
}

fn record(row: &AnyRow) -> Result<ModelRecord> {
    let version = row.try_get("version")?;
    Ok(ModelRecord {
        version,
        model: row.parsed("kind")?,
        seed: row.parsed("seed")?,
        active: row.try_get::<Option<i64>, _>("active")? == Some(version),
        report: row.json("report")?,
        checksum: row.try_get("checksum")?,
        created_at: row.time("created_at")?,
    })
}

impl Read {
    pub async fn models(&mut self, window: Window) -> Result<Page<ModelRecord>> {
        self.page(sql!(select_models!("WHERE version > $1 ORDER BY version LIMIT $2")), window, record).await
    }

    pub async fn model(&mut self, version: i64) -> Result<ModelRecord> {
        let found = self.first(sql!(select_models!("WHERE version = $1"), version), record).await?;
        found.ok_or_else(|| Code::NotFound.because(format!("there is no model version {version}")))
    }

    pub async fn load_model(&mut self, version: i64) -> Result<Model> {
        let owner = sql!("SELECT blob, checksum FROM models WHERE version = $1", version);
        Model::load(self.blob(owner, format!("model {version}")).await?.decode()?)
    }
}

impl Write {
    /// Stores a model without serving it, and returns its version.
    pub async fn add_model(&mut self, kind: ModelKind, seed: u64, report: &TrainingReport, blob: &Blob) -> Result<i64> {
        let (version, id) = (self.next("models").await?, self.put_blob(blob).await?);
        let text = "INSERT INTO models VALUES ($1, $2, $3, $4, $5, $6, $7)";
        self.run(sql!(text, version, kind.to_string(), seed.to_string(), json(report), id, &blob.checksum, self.now))
            .await?;
        self.log(EventKind::ModelStored, Subject { model_version: Some(version), ..Subject::default() }).await?;
        Ok(version)
    }

    /// The same transaction must give it a lineup of its own modules.
    pub async fn activate_model(&mut self, version: i64) -> Result<()> {
        self.run(sql!("UPDATE state SET model_version = $1", version)).await?;
        self.log(EventKind::ModelActivated, Subject { model_version: Some(version), ..Subject::default() }).await
    }
}
