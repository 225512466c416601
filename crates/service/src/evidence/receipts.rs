//! The receipt of a deletion: whether any model, stored or being built, still rests on that person.

use chrono::{DateTime, Utc};
use itertools::Itertools;
use recuse_core::dataset::UserId;
use recuse_core::error::Result;
use recuse_store::{Actor, Deletion, DeletionRecord, ReadTransaction, Store, Window};
use uuid::Uuid;

use crate::models::{self, Retraining, RetrainingState};
use recuse_store::ID_RETENTION;

pub struct DeletionReceipt {
    pub record: DeletionRecord,
    /// The versions that were trained on the person, or have a module that was, or placed an item by them.
    pub models_holding: Vec<i64>,
    /// Those of them that are not served.
    pub old_models: Vec<i64>,
    /// Whether a training or a fit that may have read them is still under way.
    pub is_in_a_build: bool,
    /// Until when the id is kept for the next export, if it still is.
    pub id_kept_until: Option<DateTime<Utc>>,
    /// What must happen for it to be complete, as sentences.
    pub next_steps: Vec<String>,
}

impl DeletionReceipt {
    pub async fn of(read: &mut ReadTransaction, deletion: Deletion) -> Result<Self> {
        let is_in_a_build = read.is_held_by_a_build(&deletion).await?;
        let models_holding = read.models_holding(&deletion).await?;
        let active = read.state().await?.model_version;
        let mut next_steps = Vec::new();
        if let Some(version) = active.filter(|version| models_holding.contains(version)) {
            next_steps.push(how_to_replace(read, version).await?);
        }
        let rolled_out = read.open_rollout().await?.and_then(|rollout| rollout.treatment.model_version());
        if let Some(version) = rolled_out.filter(|version| models_holding.contains(version)) {
            next_steps
                .push(format!("Model {version} is in a rollout. End that, and then delete or replace the model."));
        }
        let in_jobs = read.models_in_jobs().await?;
        let awaited = models_holding.iter().filter(|&&version| in_jobs.contains(&version) && active != Some(version));
        next_steps.extend(awaited.map(|version| format!("A job is about to serve model {version}. Wait for its end.")));
        let is_old = |version: &i64| ![active, rolled_out].contains(&Some(*version)) && !in_jobs.contains(version);
        let old_models = models_holding.iter().copied().filter(is_old).collect_vec();
        if !old_models.is_empty() {
            next_steps.push(format!("Delete the old model versions: {}.", old_models.iter().join(", ")));
        }
        if is_in_a_build {
            next_steps
                .push("A training or a fit that began before the deletion is under way. Wait for its end.".into());
        }
        let id_kept_until = deletion.id.map(|_| deletion.record.at + ID_RETENTION);
        Ok(Self { record: deletion.record, models_holding, old_models, is_in_a_build, id_kept_until, next_steps })
    }

    pub async fn read(read: &mut ReadTransaction, receipt: Uuid) -> Result<Self> {
        let deletion = read.deletion(receipt).await?;
        Self::of(read, deletion).await
    }

    pub async fn of_user(read: &mut ReadTransaction, user: &UserId) -> Result<Vec<Self>> {
        let mut receipts = Vec::new();
        for deletion in read.deletions(Some(user.digest()), Window::ALL).await?.items {
            receipts.push(Self::of(read, deletion).await?);
        }
        Ok(receipts)
    }

    pub fn is_complete(&self) -> bool {
        self.models_holding.is_empty() && !self.is_in_a_build
    }
}

async fn how_to_replace(read: &mut ReadTransaction, active: i64) -> Result<String> {
    if read.model(active).await?.config.is_none() {
        return Ok(format!(
            "Model {active} is being served, and was imported. Its owner must train it again without this person, import the \
             result, and delete their own copies of the old one."
        ));
    }
    let settings = read.settings().await?;
    let retraining = Retraining::of(read, &settings).await?;
    let advice = if retraining.state == RetrainingState::On {
        "Train a new one, or wait for the retraining."
    } else {
        "Train a new one. The service does not."
    };
    Ok(format!("Model {active} is being served. {advice} {}", retraining.detail))
}

/// Deletes the model versions that hold this person, but for those that are served or about to be. With `only`, it deletes
/// no other, and refuses one of them that is in use.
pub async fn delete_models_holding(store: &Store, actor: &Actor, receipt: Uuid, only: Option<&[i64]>) -> Result<()> {
    let DeletionReceipt { old_models, models_holding, .. } =
        DeletionReceipt::read(&mut store.read().await?, receipt).await?;
    let named = |only: &[i64]| models_holding.iter().copied().filter(|version| only.contains(version)).collect_vec();
    // Those in use come first, so that a refusal has deleted nothing.
    for version in
        only.map_or(old_models.clone(), named).into_iter().sorted_by_key(|version| old_models.contains(version))
    {
        models::delete(store, actor, version).await?;
    }
    store.vacuum().await
}
