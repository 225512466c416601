//! Training, activating, comparing and deleting models.

use recuse_core::dataset::AttributeName;
use recuse_core::error::{Code, Result};
use recuse_core::progress::Progress;
use recuse_core::ranking::Impact;
use recuse_core::training::ModelConfig;
use recuse_models::{Trained, choose_model, compare, train_for_service, train_private};
use recuse_store::{ActiveModules, Actor, Failure, ModelRecord, NewModel, Store, WriteTransaction};

use super::catalogue_facts::CatalogueFacts;
use crate::build_guard::BuildGuard;
use crate::compute::on_compute_thread;
use crate::data::{IfBusy, tally_if_due};
use crate::modules::{Change, Sample, diverged, reconcile};
use crate::stored_model::for_storage;

/// Trains on the stored histories, but for those of the people whose profiling is off. The guard goes with the model.
pub(crate) async fn fit(store: &Store, config: ModelConfig, progress: &Progress) -> Result<(NewModel, BuildGuard)> {
    tally_if_due(store, IfBusy::Wait).await?;
    let guard = BuildGuard::begin(store).await?;
    let mut read = store.read().await?;
    let unprofiled = read.objectors(&AttributeName::everything()).await?;
    let (histories, is_sample) = match config.sample_size() {
        Some(interactions) => read.sampled_histories(interactions, &unprofiled).await?,
        None => (read.histories(&unprofiled).await?, false),
    };
    let horizon = read.horizon().await?;
    let facts = CatalogueFacts::read(&mut read).await?;
    drop(read);
    let progress = progress.clone();
    let training = on_compute_thread(move || {
        let (config, why) = choose_model(config.as_asked(), &histories);
        let Trained { mut model, mut report, .. } = match config.privacy {
            Some(privacy) => train_private(config, &histories, privacy, &progress)?,
            None => train_for_service(config, &histories, &facts.days, &progress)?,
        };
        report.choices.splice(0..0, why);
        if is_sample {
            report.choices.push(format!(
                "It was trained on a sample of {} users with {} interactions; `max_interactions` sets its size.",
                histories.active_users(),
                histories.steps().count()
            ));
        }
        if config.privacy.is_some() {
            facts.add_to_private(&mut model, &mut report).map_err(diverged)?;
        } else {
            report.interactions = Some(if is_sample { facts.interactions() } else { histories.interactions() });
            facts.add_to(&mut model, &mut report, &histories).map_err(diverged)?;
        }
        for_storage(model, Some(config), report, horizon).map_err(diverged)
    });
    Ok((training.await?, guard))
}

/// Trains and stores a model without activating it. Returns its version.
pub async fn train(store: &Store, actor: &Actor, config: ModelConfig, progress: &Progress) -> Result<i64> {
    let (model, guard) = fit(store, config, progress).await?;
    let (write, version) = store_model(store, actor, &model, &guard).await?;
    write.commit().await.map(|()| version)
}

/// Stores a model in a transaction that the caller must commit, and ends its build. Also returns its version.
pub(crate) async fn store_model(
    store: &Store,
    actor: &Actor,
    model: &NewModel,
    guard: &BuildGuard,
) -> Result<(WriteTransaction, i64)> {
    let mut write = store.stage(actor).await?;
    let staged = write.stage_model(model).await?;
    let version = write.add_model(staged).await?;
    guard.finish(&mut write).await?;
    Ok((write, version))
}

/// Serves the model, together with the erasers that are in use. Those that it lacks are fitted and audited first.
pub async fn activate(
    store: &Store,
    actor: &Actor,
    version: i64,
    progress: &Progress,
) -> Result<ActiveModules, Failure> {
    let (mut write, _) = reconcile(store, actor, Change::ActivateModel { version, replaces: None }, progress).await?;
    let active_modules = write.active_modules().await?;
    write.commit().await?;
    Ok(active_modules)
}

/// Deletes a model's weights and user vectors, and its modules' weights. Refuses a model that is served, or about to be.
pub async fn delete(store: &Store, actor: &Actor, version: i64) -> Result<ModelRecord> {
    let mut write = store.write(actor).await?;
    if write.model(version).await?.active {
        return Err(Code::ModelInUse.because(format!("model {version} is being served; activate another first")));
    } else if write.open_rollout().await?.is_some_and(|rollout| rollout.treatment.model_version() == Some(version)) {
        return Err(Code::ModelInUse.because(format!("model {version} is in a rollout; end that first")));
    } else if write.models_in_jobs().await?.contains(&version) {
        return Err(Code::ModelInUse.because(format!("a job is about to serve model {version}; wait for its end")));
    }
    let record = write.delete_model(version).await?;
    write.commit().await?;

    let mut rest = store.stage(actor).await?;
    rest.drop_vectors_of_deleted_models().await?;
    rest.commit().await?;
    Ok(record)
}

/// What going from the first version to the second would do to the lists.
pub async fn comparison(store: &Store, [from, to]: [i64; 2]) -> Result<Impact> {
    let mut read = store.read().await?;
    let sample = Sample::read(&mut read, from, &[]).await?;
    let other = sample.other_model(&mut read, to).await?;
    drop(read);
    on_compute_thread(move || Ok(compare([&sample.model, &other], &sample.histories))).await
}
