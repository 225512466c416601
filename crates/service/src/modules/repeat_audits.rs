//! Audits of what is in force, repeated on the data as it is now.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use recuse_core::audit::Audit;
use recuse_core::dataset::AttributeName;
use recuse_core::error::{Code, Result};
use recuse_core::progress::Progress;
use recuse_erasure::{Auditor, Cohorts};
use recuse_store::{Actor, ModuleSet, ReadTransaction, State, Store};

use super::sample::Sample;
use crate::compute::on_compute_thread;
use crate::data::{IfBusy, tally_if_due};

/// Audits each module in force, and each set that covers somebody, and stores the results.
/// One that cannot be audited fails the job, after the others are done.
pub async fn audit_in_force(store: &Store, progress: &Progress) -> Result<()> {
    tally_if_due(store, IfBusy::Skip).await?;
    let sets = served_sets(&mut store.read().await?).await?;
    let mut outcome = Ok(());
    for set in sets {
        match audit_again(store, &set, progress).await {
            Err(error) if matches!(error.code, Code::Cancelled | Code::Unavailable) => return Err(error),
            one => outcome = outcome.and(one),
        }
    }
    outcome
}

/// Whether a set is served that has no audit at all. Earlier releases stored sets ahead of their use, without one.
pub async fn has_unaudited_set(read: &mut ReadTransaction) -> Result<bool> {
    let Some(model_version) = read.state().await?.model_version else { return Ok(false) };
    let audited = read.newest_audits(model_version).await?.0;
    Ok(served_sets(read).await?.iter().any(|set| set.0.len() > 1 && !audited.contains_key(set)))
}

async fn served_sets(read: &mut ReadTransaction) -> Result<BTreeSet<ModuleSet>> {
    let active_modules = read.active_modules().await?;
    let fitted = read.fitted_sets(active_modules.model()?).await?;
    let in_use = read.sets_in_use(None, None).await?.into_iter().filter_map(|set| active_modules.set_of(&set));
    let modules = active_modules.in_force().map(|module| ModuleSet(vec![module.version]));
    Ok(in_use.chain(modules).filter(|set| fitted.contains(set)).collect())
}

async fn audit_again(store: &Store, set: &ModuleSet, progress: &Progress) -> Result<()> {
    let (audited, audits) = measure(store.read().await?, set, progress).await?;
    let mut write = store.write(&Actor::service()).await?;
    write.add_audits(audited, set, &audits, true).await?;
    write.commit().await
}

/// Audits the eraser of `set` on the data that `read` sees. An attribute that has lost its labels gets no audit.
async fn measure(
    mut read: ReadTransaction,
    set: &ModuleSet,
    progress: &Progress,
) -> Result<(State, BTreeMap<AttributeName, Audit>)> {
    let mut modules = Vec::new();
    for &version in &set.0 {
        modules.push(read.module(version).await?);
    }
    let audited = State { model_version: Some(modules[0].model_version), ..read.state().await? };
    let attributes = modules.iter().map(|module| module.attribute.clone()).collect_vec();
    let sample = Sample::read(&mut read, modules[0].model_version, &attributes).await?;
    let mut labelled = BTreeMap::new();
    for name in attributes {
        match sample.classes(&mut read, &name).await {
            Err(error) if error.code == Code::TooFewLabels => {}
            classes => _ = labelled.insert(name, classes?),
        }
    }
    if labelled.is_empty() {
        return Err(Code::TooFewLabels.because(format!("{set} has too few labelled users to be audited")));
    }
    let eraser = read.load_eraser(set, sample.model.dim()).await?;
    drop(read);

    let progress = progress.clone();
    on_compute_thread(move || {
        let classes = labelled.values().collect_vec();
        let cohorts = Cohorts::of(&sample.vectors(), &classes, &sample.model.holdout);
        let auditor = Auditor::new(&cohorts, Some(sample.model.ranking(&sample.histories)), &classes);
        let audits = auditor.audit(&eraser, &sample.items, &progress)?;
        Ok((audited, labelled.keys().cloned().zip(audits).collect()))
    })
    .await
}
