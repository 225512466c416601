//! The computing part of a change: fits, guards and audits. It touches no database.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use itertools::Itertools;
use rayon::prelude::*;

use super::plan::{Origin, Plan};
use crate::audit::{self, Audit, Baseline, DEFAULT_NDCG_KEPT, Limits};
use crate::dataset::{AttributeName, Classes};
use crate::erasure::{Base, Choice, Cohorts, Eraser, Guard, Stack};
use crate::error::{Code, Error, Result};
use crate::formats::blob::Blob;
use crate::numeric::Progress;
use crate::store::{Failure, Lineup, NewModule};

pub enum Seat {
    Stored(i64),
    New(Box<NewModule>),
}

pub struct Build {
    pub found: Lineup,
    pub model_version: i64,
    pub seats: BTreeMap<AttributeName, Seat>,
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
    let base = Base { model: &plan.model, histories: &plan.histories };
    let (mut seats, mut erasers, mut guards) = (BTreeMap::new(), BTreeMap::new(), Vec::new());
    for (name, origin) in &plan.seats {
        let (seat, eraser) = match origin {
            Origin::Stored { version, eraser } => (Seat::Stored(*version), eraser.clone()),
            Origin::Trained { choice, limits } => {
                let _bar = progress.bar(format!("erasing {name}"), 1);
                let (module, eraser, guard) = train(base, &plan.classes[name], choice, limits, progress)?;
                check_limits(name, limits, &module.audit)?;
                guards.push((vec![name.clone()], guard));
                (Seat::New(Box::new(module)), eraser)
            }
        };
        seats.insert(name.clone(), seat);
        erasers.insert(name, eraser);
    }

    let joint = |names: &Vec<AttributeName>| {
        progress.check()?;
        let members: Vec<_> = names.iter().map(|name| (&*erasers[name], &plan.classes[name])).collect();
        let cohorts = Cohorts::of(base.model, &members.iter().map(|&(_, classes)| classes).collect::<Vec<_>>());
        Ok((names.clone(), stored_guard(&Guard::fit(&cohorts.fit, &members), base)?.0))
    };
    let open = plan.unguarded.par_iter().filter(|names| guards.iter().all(|(done, _)| done != *names));
    let joint: Vec<_> = open.map(joint).collect::<Result<_>>()?;
    guards.extend(joint);

    // Limits judge each module alone, so that no request fails because of another attribute.
    let in_force = |name: &AttributeName| plan.found.modules.get(name).is_some_and(|module| module.in_force);
    let together = |names: &[AttributeName]| {
        seats
            .iter()
            .filter(|(name, seat)| in_force(name) || matches!(seat, Seat::New(_)))
            .map(|(name, _)| name)
            .eq(names)
    };
    if let Some((names, guard)) = guards.iter().find(|(names, _)| names.len() > 1 && together(names)) {
        let guard = Guard::load(guard.decode()?, base.model.width())?;
        let warning =
            joint_warning(base, names, &Stack::new(names.iter().map(|name| erasers[name].clone()).collect(), guard));
        for seat in seats.values_mut() {
            if let Seat::New(module) = seat {
                module.audit.warnings.extend(warning.clone());
            }
        }
    }
    Ok(Build { found: plan.found, model_version: plan.model_version, seats, guards })
}

fn joint_warning(base: Base, names: &[AttributeName], stack: &Stack) -> Option<String> {
    let kept = audit::ndcg_kept(base, &Cohorts::of(base.model, &[]).audit, stack)?.value;
    (kept < DEFAULT_NDCG_KEPT)
        .then(|| format!("a user for whom {} are all erased keeps only {kept:.2} of NDCG", names.iter().join(", ")))
}

/// Returns the module with its own guard. What is audited is what comes back out of the stored bytes.
fn train(
    base: Base,
    classes: &Classes,
    choice: &Choice,
    limits: &[Limits],
    progress: &Progress,
) -> Result<(NewModule, Arc<Eraser>, Blob)> {
    let (start, cohorts) = (Instant::now(), &Cohorts::of(base.model, &[classes]));
    let fit = || {
        let recipe = audit::gentlest(base, cohorts, classes, choice, limits, progress)?;
        let blob = Blob::encode(&Eraser::fit(&recipe, base, &cohorts.fit, classes, progress)?.save());
        let eraser = Arc::new(Eraser::load(blob.decode()?, base.model.width()).map_err(diverged)?);
        let guard = stored_guard(&Guard::fit(&cohorts.fit, &[(&eraser, classes)]), base)?;
        Result::<_>::Ok((recipe, blob, eraser, guard, start.elapsed().as_secs_f64()))
    };
    let (fitted, baseline) = rayon::join(fit, || Baseline::take(base, cohorts, classes, progress));
    let (recipe, blob, eraser, (guard_blob, guard), seconds) = fitted?;
    let audit = baseline?.audit(&Stack::new(vec![eraser.clone()], guard), progress)?;
    Ok((NewModule { recipe, audit, seconds, blob }, eraser, guard_blob))
}

fn stored_guard(guard: &Guard, base: Base) -> Result<(Blob, Guard)> {
    let blob = Blob::encode(&guard.save());
    let guard = Guard::load(blob.decode()?, base.model.width()).map_err(diverged)?;
    Ok((blob, guard))
}

pub fn diverged(error: Error) -> Error {
    Code::TrainingFailed.because(format!("training diverged: {error}"))
}
