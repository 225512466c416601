//! The computing part of a change: fits, guards and audits. It touches no database.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use itertools::Itertools;
use rayon::prelude::*;
use recuse_core::audit::{Audit, DEFAULT_NDCG_KEPT, Limits};
use recuse_core::blob::Blob;
use recuse_core::dataset::{AttributeName, Classes};
use recuse_core::erasure::{Eraser, Guard, Overrides, Stack};
use recuse_core::error::{Code, Error, Result};
use recuse_core::progress::Progress;
use recuse_core::ranking::RankingContext;
use recuse_erasure::{Auditor, Cohorts, choose_strength, fit_eraser, fit_guard, ndcg_kept};
use recuse_models::Model;
use recuse_store::{ActiveModules, Failure, NewModule};

use super::plan::{Origin, Plan};

pub enum Slot {
    Stored(i64),
    New(Box<NewModule>),
}

pub struct Build {
    pub found: ActiveModules,
    pub model_version: i64,
    pub slots: BTreeMap<AttributeName, Slot>,
    pub guards: Vec<(Vec<AttributeName>, Blob)>,
}

pub fn check_limits(name: &AttributeName, limits: &[Limits], audit: &Audit) -> Result<(), Failure> {
    let whose = " (a module must meet the limits of every active request for its attribute)";
    limits.iter().try_for_each(|limits| limits.check(audit)).map_err(|error| Failure {
        error: Error { detail: format!("for `{name}`, {error}{whose}"), ..error },
        audit: Some(Box::new(audit.clone())),
    })
}

pub fn build(plan: Plan, progress: &Progress) -> Result<Build, Failure> {
    let model = &plan.model;
    let ranking = model.ranking(&plan.histories);
    let mut slots = BTreeMap::new();
    let mut erasers = BTreeMap::new();
    let mut guards = Vec::new();
    for (name, origin) in &plan.slots {
        let (slot, eraser) = match origin {
            Origin::Stored { version, eraser } => (Slot::Stored(*version), eraser.clone()),
            Origin::Trained { overrides, limits } => {
                let _bar = progress.bar(format!("erasing {name}"), 1);
                let (module, eraser, guard) = train(model, ranking, &plan.classes[name], overrides, limits, progress)?;
                check_limits(name, limits, &module.audit)?;
                guards.push((vec![name.clone()], guard));
                (Slot::New(Box::new(module)), eraser)
            }
        };
        slots.insert(name.clone(), slot);
        erasers.insert(name, eraser);
    }

    let joint = |names: &Vec<AttributeName>| {
        progress.check()?;
        let members: Vec<_> = names.iter().map(|name| (&*erasers[name], &plan.classes[name])).collect();
        let cohorts = Cohorts::of(&model.users, &members.iter().map(|&(_, classes)| classes).collect::<Vec<_>>());
        Ok((names.clone(), stored_guard(&fit_guard(&cohorts.fit, &members), model.dim())?.0))
    };
    let open = plan.unguarded.par_iter().filter(|names| guards.iter().all(|(done, _)| done != *names));
    let joint: Vec<_> = open.map(joint).collect::<Result<_>>()?;
    guards.extend(joint);

    // Limits judge each module alone, so that no request fails because of another attribute.
    let in_force = |name: &AttributeName| plan.found.modules.get(name).is_some_and(|module| module.in_force);
    let together = |names: &[AttributeName]| {
        slots
            .iter()
            .filter(|(name, slot)| in_force(name) || matches!(slot, Slot::New(_)))
            .map(|(name, _)| name)
            .eq(names)
    };
    if let Some((names, guard)) = guards.iter().find(|(names, _)| names.len() > 1 && together(names)) {
        let guard = Guard::load(guard.decode()?, model.dim())?;
        let warning = joint_warning(
            model,
            ranking,
            names,
            &Stack::new(names.iter().map(|name| erasers[name].clone()).collect(), guard),
        );
        for slot in slots.values_mut() {
            if let Slot::New(module) = slot {
                module.audit.warnings.extend(warning.clone());
            }
        }
    }
    Ok(Build { found: plan.found, model_version: plan.model_version, slots, guards })
}

fn joint_warning(model: &Model, ranking: RankingContext, names: &[AttributeName], stack: &Stack) -> Option<String> {
    let kept = ndcg_kept(ranking, &Cohorts::of(&model.users, &[]).audit, stack)?.value;
    (kept < DEFAULT_NDCG_KEPT)
        .then(|| format!("a user for whom {} are all erased keeps only {kept:.2} of NDCG", names.iter().join(", ")))
}

/// Returns the module with its own guard. What is audited is what comes back out of the stored bytes.
fn train(
    model: &Model,
    ranking: RankingContext,
    classes: &Classes,
    overrides: &Overrides,
    limits: &[Limits],
    progress: &Progress,
) -> Result<(NewModule, Arc<Eraser>, Blob)> {
    let start = Instant::now();
    let cohorts = &Cohorts::of(&model.users, &[classes]);
    let auditor = Auditor { cohorts, classes, ranking: Some(ranking) };
    let fit = || {
        let config = choose_strength(auditor, overrides, limits, progress)?;
        let blob = Blob::encode(&fit_eraser(&config, &cohorts.fit, classes, Some(ranking), progress)?.save());
        let eraser = Arc::new(Eraser::load(blob.decode()?, model.dim()).map_err(diverged)?);
        let guard = stored_guard(&fit_guard(&cohorts.fit, &[(&eraser, classes)]), model.dim())?;
        Result::<_>::Ok((config, blob, eraser, guard, start.elapsed().as_secs_f64()))
    };
    let (fitted, baseline) = rayon::join(fit, || auditor.baseline(progress));
    let (config, blob, eraser, (guard_blob, guard), seconds) = fitted?;
    let audit = baseline?.audit(&Stack::new(vec![eraser.clone()], guard), progress)?;
    Ok((NewModule { config, audit, seconds, blob }, eraser, guard_blob))
}

fn stored_guard(guard: &Guard, dim: usize) -> Result<(Blob, Guard)> {
    let blob = Blob::encode(&guard.save());
    let guard = Guard::load(blob.decode()?, dim).map_err(diverged)?;
    Ok((blob, guard))
}

pub fn diverged(error: Error) -> Error {
    Code::TrainingFailed.because(format!("training diverged: {error}"))
}
