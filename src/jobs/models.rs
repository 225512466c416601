//! Training and activating a model, for a caller who waits for it.

use super::build::diverged;
use super::computed;
use super::plan::Change;
use super::publish::{MOST_BUILDS, kept_moving, prepare, publish};
use crate::dataset::Split;
use crate::erasure::is_audit_user;
use crate::error::Result;
use crate::formats::blob::Blob;
use crate::models::{self, Extras, Model, ModelKind};
use crate::numeric::Progress;
use crate::store::{Actor, Failure, Lineup, Store};

/// Trains on the stored histories, and returns the new version, which is not served yet.
pub async fn train(store: &Store, actor: &Actor, kind: ModelKind, seed: u64, progress: &Progress) -> Result<i64> {
    let (histories, progress) = (store.read().await?.histories().await?, progress.clone());
    let (report, blob) = computed(move || {
        // The audits need some interactions that the served model has never seen. The rest go back in.
        let extras = Extras { last_pass: Some(&Split::of_some(&histories, is_audit_user)), ..Extras::default() };
        let trained = models::train(kind, &Split::leave_last_out(&histories), seed, extras, &progress)?;
        let blob = Blob::encode(&trained.model.save());
        Model::load(blob.decode()?).map_err(diverged)?;
        Ok((trained.report, blob))
    })
    .await?;
    let mut write = store.write(actor).await?;
    let version = write.add_model(kind, seed, &report, &blob).await?;
    write.commit().await?;
    Ok(version)
}

/// Refits and audits every attribute in force for the model, then serves them all together.
pub async fn activate(store: &Store, actor: &Actor, version: i64, progress: &Progress) -> Result<Lineup, Failure> {
    for _ in 0..MOST_BUILDS {
        let build = prepare(store, &Change::ActivateModel(version), progress).await?;
        let mut write = store.write(actor).await?;
        if let Some(lineup) = publish(&mut write, &build).await? {
            write.commit().await?;
            return Ok(lineup);
        }
    }
    Err(kept_moving())
}
