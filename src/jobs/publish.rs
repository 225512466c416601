//! The one transaction in which a build goes live.

use std::collections::BTreeMap;

use tokio::runtime::Handle;

use super::build::{Build, Seat, build, check_limits};
use super::computed;
use super::plan::{Change, Plan};
use crate::error::{Code, Result};
use crate::numeric::Progress;
use crate::store::{Combination, Failure, Lineup, Store, Write};

/// How often a change is built before it gives up on a lineup that keeps moving.
pub const MOST_BUILDS: usize = 8;

pub async fn prepare(store: &Store, change: &Change, progress: &Progress) -> Result<Build, Failure> {
    let (store, change, progress, runtime) = (store.clone(), change.clone(), progress.clone(), Handle::current());
    computed(move || {
        // Unpacking every history is work too, which must not hold answers up.
        let plan = runtime.block_on(async { Plan::read(&mut store.read().await?, &change).await })?;
        Ok(build(plan, &progress))
    })
    .await?
}

pub fn kept_moving() -> Failure {
    Code::TrainingFailed
        .because(format!("the modules in force changed during each of {MOST_BUILDS} attempts; try again"))
        .into()
}

/// Returns the new lineup, or `None` if the build was overtaken and must be made again.
/// Unless it returns a lineup, `write` must be dropped.
pub async fn publish(write: &mut Write, build: &Build) -> Result<Option<Lineup>, Failure> {
    let now = write.lineup().await?;
    let unchanged = now.model_version == build.found.model_version && now.versions().eq(build.found.versions());
    if !unchanged || now.in_force().any(|module| !build.seats.contains_key(&module.attribute)) {
        return Ok(None);
    }
    if now.model_version != Some(build.model_version) {
        write.activate_model(build.model_version).await?;
    }
    let mut versions = BTreeMap::new();
    for (name, seat) in &build.seats {
        let version = match seat {
            Seat::Stored(version) => *version,
            Seat::New(module) => {
                let definition = write.attribute(name).await?.definition;
                write.take_census(name, &definition).await?;
                write.add_module(name, build.model_version, module).await?
            }
        };
        if now.versions().all(|current| current != version) {
            // Requests with stricter limits may have become active during the build.
            check_limits(name, &write.limits_in_force(name).await?, &write.module(version).await?.audit)?;
        }
        versions.insert(name.clone(), version);
    }
    for (names, guard) in &build.guards {
        write
            .add_guard(&Combination(names.iter().map(|name| versions[name]).collect()), build.model_version, guard)
            .await?;
    }
    write.set_lineup(&versions).await?;
    Ok(Some(write.lineup().await?))
}
