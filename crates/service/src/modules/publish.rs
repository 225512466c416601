//! The one transaction in which a build goes live.

use std::collections::BTreeMap;

use recuse_core::error::{Code, Result};
use recuse_core::progress::Progress;
use recuse_store::{ActiveModules, Combination, Failure, Store, WriteTransaction};
use tokio::runtime::Handle;

use super::build::{Build, NewCombination, Slot, build};
use super::fit::check_module;
use super::plan::{Change, Plan};
use crate::compute::on_compute_thread;

/// Builds to try before giving up because the active modules keep changing.
const MAX_BUILDS: usize = 8;

/// Where a change stands after a look at the database.
pub enum Step<T> {
    Done(T),
    Build(Change),
}

/// The loop of every change. `attempt` publishes the build that it is given, or says what must be built first.
pub async fn build_until_published<T, F: Future<Output = Result<Step<T>, Failure>>>(
    store: &Store,
    progress: &Progress,
    attempt: impl Fn(Option<Build>) -> F,
) -> Result<T, Failure> {
    let mut builds = 0;
    let mut build = None;
    loop {
        match attempt(build).await? {
            Step::Done(outcome) => return Ok(outcome),
            Step::Build(change) if builds < MAX_BUILDS => build = Some(prepare(store, &change, progress).await?),
            Step::Build(_) => {
                let detail = format!("the modules in force changed during each of {MAX_BUILDS} attempts; try again");
                return Err(Code::TrainingFailed.because(detail).into());
            }
        }
        builds += 1;
    }
}

pub async fn prepare(store: &Store, change: &Change, progress: &Progress) -> Result<Build, Failure> {
    let store = store.clone();
    let change = change.clone();
    let progress = progress.clone();
    let runtime = Handle::current();
    on_compute_thread(move || {
        // Unpacking every history is work too, which must not hold answers up.
        let plan = runtime.block_on(async { Plan::read(&mut store.read().await?, &change).await })?;
        Ok(build(plan, &progress))
    })
    .await?
}

/// Stores and activates `build`. Returns the new active modules, or `None` if the build is stale and must be redone.
/// On `None` or an error, the caller must drop `write` without committing.
pub async fn publish(write: &mut WriteTransaction, build: &Build) -> Result<Option<ActiveModules>, Failure> {
    let now = write.active_modules().await?;
    let unchanged = now.model_version == build.found.model_version && now.versions().eq(build.found.versions());
    if !unchanged || now.in_force().any(|module| !build.slots.contains_key(&module.attribute)) {
        return Ok(None);
    }
    if now.model_version != Some(build.model_version) {
        write.activate_model(build.model_version).await?;
    }
    let mut versions = BTreeMap::new();
    for (name, slot) in &build.slots {
        let version = match slot {
            Slot::Stored(version) => *version,
            Slot::New(module) => write.add_module(name, build.model_version, module).await?,
        };
        if now.versions().all(|current| current != version) {
            // Requests with stricter limits may have become active during the build.
            check_module(name, &write.limits_in_force(name).await?, &write.module(version).await?.audit, &[])?;
        }
        versions.insert(name.clone(), version);
    }
    for NewCombination { attributes, joint, audits } in &build.combinations {
        let combination = Combination(attributes.iter().map(|name| versions[name]).collect());
        write.add_joint(&combination, build.model_version, joint).await?;
        if let Some(audits) = audits {
            write.add_audits(build.audited, &combination, audits, false).await?;
        }
    }
    if !build.combinations.is_empty() {
        write.add_fit(build.model_version, build.horizon).await?;
    }

    // The class counts are informational, so skip them rather than make an objection wait for an import.
    if write.try_to_edit().await? {
        for counted in &build.counted {
            write.put_census(counted).await?;
        }
    }
    write.set_active_modules(&versions).await?;
    Ok(Some(write.active_modules().await?))
}
