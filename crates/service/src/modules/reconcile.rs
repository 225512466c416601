//! The one loop that builds what is missing, and the one transaction in which it goes live.

use std::sync::Arc;

use itertools::Itertools;
use recuse_core::error::{Code, Result};
use recuse_core::progress::Progress;
use recuse_store::{Actor, Failure, ModuleSet, NewModule, RolloutEnding, Store, WriteTransaction};
use tokio::runtime::Handle;

use super::build::{Built, Inputs, Round};
use super::plan::{Change, Modules, Plan, check, stored_versions};
use crate::build_guard::BuildGuard;
use crate::compute::on_compute_thread;

/// How often to build, and to try to publish, before giving up because what is wanted keeps changing.
const MAX_ROUNDS: usize = 8;

/// Builds what `change` needs, and publishes it in a transaction that the caller must commit. Also returns why a set
/// was left without an eraser, if one was and the change can do without it.
pub async fn reconcile(
    store: &Store,
    actor: &Actor,
    change: Change,
    progress: &Progress,
) -> Result<(WriteTransaction, Option<Failure>), Failure> {
    let mut reconciler = Reconciler::new(change);
    for _ in 0..MAX_ROUNDS {
        // 1. Build aside, without a lock.
        let plan = reconciler.prepare(store, progress).await?;
        // 2. Publish, unless the plan was overtaken. What was built is kept for the next one.
        let mut write = store.write(actor).await?;
        if plan.is_current(&mut write).await? {
            let left_out = reconciler.publish(&mut write, &plan).await?;
            return Ok((write, left_out));
        }
    }
    Err(unsettled())
}

fn unsettled() -> Failure {
    Code::TrainingFailed
        .because(format!("what is in force changed during each of {MAX_ROUNDS} attempts; try again"))
        .into()
}

pub struct Reconciler {
    change: Change,
    rounds: Arc<Vec<Round>>,
    /// Begun before the first round reads any user.
    guard: Option<BuildGuard>,
}

impl Reconciler {
    pub fn new(change: Change) -> Self {
        Self { change, rounds: Arc::default(), guard: None }
    }

    /// Returns a fresh plan, once everything that it lacks has been built.
    pub async fn prepare(&mut self, store: &Store, progress: &Progress) -> Result<Arc<Plan>, Failure> {
        while self.rounds.len() <= MAX_ROUNDS {
            let plan = Arc::new(Plan::read(&mut store.read().await?, &self.change).await?);
            let is_unbuilt = |set: &&Modules| Round::find(&self.rounds, &plan, set).is_none();
            let sets = plan.missing.iter().filter(is_unbuilt).cloned().collect_vec();
            if sets.is_empty() {
                return Ok(plan);
            }

            if self.guard.is_none() {
                self.guard = Some(BuildGuard::begin(store).await?);
            }
            let (store, progress, earlier) = (store.clone(), progress.clone(), self.rounds.clone());
            let runtime = Handle::current();
            let round = on_compute_thread(move || {
                // Unpacking every history is work too, which must not hold answers up.
                let inputs =
                    runtime.block_on(async { Inputs::read(&mut store.read().await?, &plan, sets, &earlier).await })?;
                inputs.build(&progress)
            });
            let round = round.await?;
            Arc::get_mut(&mut self.rounds).expect("the compute thread is done with them").push(round);
        }
        Err(unsettled())
    }

    /// Checks and stores what was built for `plan`, and makes its model and modules the active ones.
    async fn publish(&self, write: &mut WriteTransaction, plan: &Plan) -> Result<Option<Failure>, Failure> {
        if let Some(guard) = &self.guard {
            guard.finish(write).await?;
        }
        let is_other_model = plan.found.model_version != Some(plan.model_version);
        let stays_inactive = is_other_model && plan.rollout.is_some();
        if is_other_model && !stays_inactive {
            activate_model(write, plan.model_version).await?;
        }
        let mut versions = stored_versions(&plan.lineup);
        let mut left_out = None;
        for modules in &plan.missing {
            let (round, built) = Round::find(&self.rounds, plan, modules).expect("a prepared plan lacks nothing");
            let Built { blob, config, seconds, audits } = match accepted(plan, modules, built) {
                Ok(built) => built,
                // The users of a damaged module get the popular list with or without this set.
                Err(failure) if matches!(self.change, Change::FitSets) || failure.error.code == Code::Corrupt => {
                    left_out.get_or_insert(failure);
                    continue;
                }
                Err(failure) => return Err(failure),
            };
            if let Ok(name) = modules.keys().exactly_one() {
                let module = NewModule { config, audit: &audits[name], seconds: *seconds, blob };
                let version = write.add_module(name, plan.model_version, module).await?;
                versions.insert(name.clone(), version);
                if stays_inactive {
                    write.log_stored_module(name, version, plan.model_version);
                }
            } else {
                let set = ModuleSet(modules.keys().map(|name| versions[name]).collect());
                // Another job may have stored it meanwhile, and an eraser never changes.
                if write.has_eraser(&set).await? {
                    continue;
                }
                write.add_eraser(&set, plan.model_version, blob).await?;
                write.add_audits(round.audited, &set, audits, false).await?;
            }
            write.add_fit(plan.model_version, round.horizon).await?;
        }

        // The class counts are informational, so skip them rather than make an objection wait for an import.
        if write.try_to_edit().await? {
            for counted in self.rounds.iter().flat_map(|round| &round.counted) {
                write.put_census(counted).await?;
            }
        }
        let has_changed =
            is_other_model || !plan.missing.is_empty() || !plan.found.versions().eq(versions.values().copied());
        if has_changed && !stays_inactive {
            write.set_active_modules(&versions).await?;
        }
        if let Some(rollout) = &plan.rollout {
            write.serve_rollout(rollout).await?;
        }
        Ok(left_out)
    }
}

/// A rollout compares with the model that was active at its start, so it ends with any other.
async fn activate_model(write: &mut WriteTransaction, version: i64) -> Result<()> {
    if let Some(rollout) = write.open_rollout().await? {
        let is_its_model = rollout.treatment.model_version() == Some(version);
        write
            .end_rollout(&rollout, if is_its_model { RolloutEnding::Adopted } else { RolloutEnding::Overtaken })
            .await?;
    }
    write.activate_model(version).await
}

fn accepted<'a>(plan: &Plan, modules: &Modules, built: &'a Result<Built>) -> Result<&'a Built, Failure> {
    let built = built.as_ref().map_err(Clone::clone)?;
    built.audits.iter().try_for_each(|(name, audit)| check(name, modules, &plan.terms(name), audit))?;
    Ok(built)
}
