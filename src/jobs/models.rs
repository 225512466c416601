//! Training and activating a model.

use super::build::diverged;
use super::computed;
use super::plan::Change;
use super::publish::{MOST_BUILDS, kept_moving, prepare, publish};
use crate::dataset::Split;
use crate::erasure::is_audit_user;
use crate::error::Result;
use crate::formats::blob::Blob;
use crate::models::{self, Extras, Model, Trained, TrainingReport};
use crate::numeric::Progress;
use crate::privacy;
use crate::ranking::{Impact, compare};
use crate::store::{Actor, Failure, Lineup, ModelRecipe, Store};

/// Trains on the stored histories. The blob is known to load.
pub(super) async fn fit(store: &Store, recipe: ModelRecipe, progress: &Progress) -> Result<(TrainingReport, Blob)> {
    let (histories, progress) = (store.read().await?.histories().await?, progress.clone());
    computed(move || {
        let Trained { model, report } = match recipe.privacy {
            Some(privacy) => privacy::train(recipe.model, &histories, privacy, recipe.seed, &progress)?,
            None => {
                // The audits need some interactions that the served model has never seen. The rest go back in.
                let fuller = Split::of_some(&histories, is_audit_user);
                let extras = Extras { last_pass: Some(&fuller), ..Extras::default() };
                let trained =
                    models::train(recipe.model, &Split::leave_last_out(&histories), recipe.seed, extras, &progress)?;
                Trained { model: trained.model.folding_in(&fuller.train, &[]), ..trained }
            }
        };
        let blob = Blob::encode(&model.save());
        Model::load(blob.decode()?).map_err(diverged)?;
        Ok((report, blob))
    })
    .await
}

/// Returns the new version, which is not served yet.
pub async fn train(store: &Store, actor: &Actor, recipe: ModelRecipe, progress: &Progress) -> Result<i64> {
    let (report, blob) = fit(store, recipe, progress).await?;
    let mut write = store.write(actor).await?;
    let version = write.add_model(Some(recipe), &report, &blob).await?;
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

/// What going from the first version to the second would do to the lists.
pub async fn comparison(store: &Store, [from, to]: [i64; 2]) -> Result<Impact> {
    let mut read = store.read().await?;
    let (models, histories) = ([read.load_model(from).await?, read.load_model(to).await?], read.histories().await?);
    drop(read);
    computed(move || Ok(compare(models.each_ref(), &histories))).await
}
