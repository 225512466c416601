//! The computing part of a change: fits, guards and audits. It touches no database.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use rayon::prelude::*;

use super::plan::{Origin, Plan};
use crate::audit::{self, Audit, Limits};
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
    limits.iter().try_for_each(|limits| limits.check(audit)).map_err(|error| Failure {
        error: Error { detail: format!("for `{name}`, {error}"), ..error },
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
    Ok(Build { found: plan.found, model_version: plan.model_version, seats, guards })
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
    let recipe = match limits.iter().filter_map(|limits| limits.max_attack_auc).reduce(f64::min) {
        Some(highest) => audit::gentlest(base, cohorts, classes, choice, highest, progress)?,
        None => choice.recipe(),
    };
    let blob = Blob::encode(&Eraser::fit(&recipe, base, &cohorts.fit, classes, progress)?.save());
    let eraser = Arc::new(Eraser::load(blob.decode()?, base.model.width()).map_err(diverged)?);
    let (guard_blob, guard) = stored_guard(&Guard::fit(&cohorts.fit, &[(&eraser, classes)]), base)?;
    let seconds = start.elapsed().as_secs_f64();
    let audit = audit::audit(base, cohorts, classes, &Stack::new(vec![eraser.clone()], guard), progress)?;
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
