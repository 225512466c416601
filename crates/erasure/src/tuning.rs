//! Chooses a module's strength for a limit, without a look at the audit users.

use std::sync::Arc;

use recuse_core::audit::Limits;
use recuse_core::erasure::{ModuleConfig, Overrides, Params, Stack};
use recuse_core::error::Result;
use recuse_core::progress::Progress;

use crate::audit::Auditor;
use crate::fit::{fit_eraser, fit_guard};

const STRENGTHS: [f64; 4] = [0.05, 0.25, 1.0, 4.0];
/// The real audit is another sample of users, and there is no second try once it has been read.
const MARGIN: f64 = 0.02;

/// The gentlest configuration that meets every `max_attack_auc` in `limits`, or else the strongest.
/// A strength that the caller chose is kept.
pub fn choose_strength(
    auditor: Auditor,
    overrides: &Overrides,
    limits: &[Limits],
    progress: &Progress,
) -> Result<ModuleConfig> {
    let config = overrides.config();
    let highest = limits.iter().filter_map(|limits| limits.max_attack_auc).reduce(f64::min);
    let (Some(highest), Some(default), None) = (highest, config.params.strength, overrides.params.strength) else {
        return Ok(config);
    };
    // A request that names no limit is owed the default, however little another asks for.
    let floor = if limits.iter().any(|limits| limits.max_attack_auc.is_none()) { default } else { 0.0 };
    let at =
        |strength| ModuleConfig { params: Params { strength: Some(strength), ..config.params }, tuned: true, ..config };
    let Auditor { cohorts, classes, ranking } = auditor;
    let [gentler @ .., strongest] = STRENGTHS;
    let trial = cohorts.for_tuning();
    for strength in gentler.into_iter().filter(|&strength| strength >= floor) {
        let eraser = fit_eraser(&at(strength), &trial.fit, classes, ranking, progress)?;
        let guard = fit_guard(&trial.fit, &[(&eraser, classes)]);
        let stack = Stack::new(vec![Arc::new(eraser)], guard);
        let [found, _] = Auditor { cohorts: &trial, ..auditor }.strongest_attacks(Some(&stack), None, progress)?;
        if found.is_some_and(|auc| auc + MARGIN <= highest) {
            return Ok(at(strength));
        }
    }
    Ok(at(strongest))
}
