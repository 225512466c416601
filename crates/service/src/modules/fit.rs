//! One attribute's new module: its fit, its audit, and the limits that it must meet.

use std::sync::Arc;
use std::time::Instant;

use recuse_core::audit::{Audit, Limits, MIN_TARGETS, check_limits, check_reduced};
use recuse_core::blob::Blob;
use recuse_core::dataset::{AttributeName, Classes};
use recuse_core::erasure::{Eraser, Joint, ModuleConfig, Overrides, Stack};
use recuse_core::error::{Code, Error, Result};
use recuse_core::progress::Progress;
use recuse_erasure::{Auditor, Baseline, Cohorts, Fitter, gentler, much_stronger, raise_strength};
use recuse_store::{Failure, NewModule};

use super::plan::Plan;

pub struct FittedModule {
    pub module: NewModule,
    pub eraser: Arc<Eraser>,
    /// The serialised `Joint` for this module on its own.
    pub joint: Blob,
}

/// Fits and audits a module, and checks it. If the default strength misses a limit or does not work, refits once with another.
pub fn fit_module(
    plan: &Plan,
    name: &AttributeName,
    overrides: &Overrides,
    limits: &[Limits],
    progress: &Progress,
) -> Result<FittedModule, Failure> {
    let classes = plan.concepts[name].classes().expect("an attribute is trained only if it has classes");
    let cohorts = &Cohorts::of(&plan.sample.vectors(), &[classes], &plan.sample.model.holdout);
    let ranking = Some(plan.sample.model.ranking(&plan.sample.histories));
    let auditor = Auditor { cohorts, classes, ranking };
    let fitter = Fitter { cohort: &cohorts.fit, ranking, progress };

    let (first, baseline) = rayon::join(
        || Attempt::fit(fitter, overrides.config(), classes),
        || auditor.baseline(&plan.sample.items, progress),
    );
    let first = first?;
    let baseline = baseline?;
    let mut fitted = first.audit(&baseline, progress)?;

    let has_limits = limits.iter().any(|limits| *limits != Limits::default());
    let FittedModule { module: NewModule { config, audit, .. }, .. } = &fitted;
    let other = match overrides.params.strength {
        None if only_leaks(limits, audit) => raise_strength(auditor, config, limits, progress)?,
        None if !has_limits && audit.shows_failure() => much_stronger(config),
        // Failing would protect nobody, and nobody asked for this strength.
        None if !has_limits && check_limits(limits, audit, &[]).is_err() => gentler(config),
        _ => None,
    };
    let mut rejected = Vec::new();
    if let Some(other) = other {
        let second = Attempt::fit(fitter, other, classes)?.audit(&baseline, progress)?;
        // Someone who named the method accepts a weak module, and must not lose it to a dearer one.
        let is_optional = !has_limits && overrides.method.is_some();
        if !is_optional || check_limits(limits, &second.module.audit, &[]).is_ok() {
            rejected.push(std::mem::replace(&mut fitted, second).module.audit);
        }
    }

    let audit = &fitted.module.audit;
    if overrides.method.is_none() && !has_limits {
        check_reduced(audit).map_err(|error| Failure {
            error: error.code.because(format!("for `{name}`, {error}")),
            audit: Some(Box::new(audit.clone())),
        })?;
    }
    check_module(name, limits, audit, &rejected)?;
    Ok(fitted)
}

/// Whether the audit misses only leak limits. More strength cannot fix lost accuracy or too few labels.
fn only_leaks(limits: &[Limits], audit: &Audit) -> bool {
    audit.samples.audit_labels >= MIN_TARGETS
        && limits.iter().any(|limits| !limits.leak_breaches(audit).is_empty())
        && limits.iter().all(|limits| limits.accuracy_breach(audit).is_none())
}

pub fn check_module(name: &AttributeName, limits: &[Limits], audit: &Audit, rejected: &[Audit]) -> Result<(), Failure> {
    check_limits(limits, audit, rejected).map_err(|error| Failure {
        error: error.code.because(format!(
            "for `{name}`, {error}. A module must meet the limits of every active request for its attribute"
        )),
        audit: Some(Box::new(audit.clone())),
    })
}

/// A fitted module, reloaded from its serialised bytes so that the audit measures what will be served.
struct Attempt {
    config: ModuleConfig,
    eraser: (Blob, Arc<Eraser>),
    joint: (Blob, Joint),
    seconds: f64,
}

impl Attempt {
    fn fit(fitter: Fitter, config: ModuleConfig, classes: &Classes) -> Result<Self> {
        let start = Instant::now();
        let dim = fitter.cohort.vectors.dim();
        let (eraser, joint) = fitter.module(&config, classes)?;

        let joint = through_storage(&joint, dim)?;

        // The module's checksum is to cover its guard too, which is all that `leace` has.
        let mut weights = eraser.save();
        weights.put_bytes("guard.sha256", joint.0.checksum.clone().into());
        let blob = Blob::encode(&weights);
        let eraser = Arc::new(Eraser::load(blob.decode()?, dim).map_err(diverged)?);
        Ok(Self { config, eraser: (blob, eraser), joint, seconds: start.elapsed().as_secs_f64() })
    }

    fn audit(self, baseline: &Baseline, progress: &Progress) -> Result<FittedModule> {
        let Self { config, eraser: (blob, eraser), joint: (joint_blob, joint), seconds } = self;
        let audit = baseline.audit(&Stack::new(vec![eraser.clone()], joint), progress)?;
        Ok(FittedModule { module: NewModule { config, audit, seconds, blob }, eraser, joint: joint_blob })
    }
}

pub fn through_storage(joint: &Joint, dim: usize) -> Result<(Blob, Joint)> {
    let blob = Blob::encode(&joint.save());
    let joint = Joint::load(blob.decode()?, dim).map_err(diverged)?;
    Ok((blob, joint))
}

pub fn diverged(error: Error) -> Error {
    Code::TrainingFailed.because(format!("training diverged: {error}"))
}
