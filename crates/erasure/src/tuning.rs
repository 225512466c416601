//! Another strength for a module whose default one fails. A limit is aimed at without a look at the audit users.

use recuse_core::audit::{Channel, Limits};
use recuse_core::erasure::{ModuleConfig, Params, Stack};
use recuse_core::error::Result;
use recuse_core::progress::Progress;

use crate::audit::Auditor;
use crate::fit::Fitter;

/// Factors on the default strength.
const RAISES: [f64; 2] = [3.0, 9.0];
const EASING: f64 = 0.25;
/// The real audit is another sample of users, and there is no further try once it has been read.
const MARGIN: f64 = 0.02;
const BOUNDED: [Channel; 3] = [Channel::Vectors, Channel::Lists, Channel::LongLists];

/// For a module that does not work at the default strength. `None` for a method without a strength.
pub fn much_stronger(config: &ModuleConfig) -> Option<ModuleConfig> {
    scaled(config, RAISES[RAISES.len() - 1])
}

/// For a module that costs too much at the default strength.
pub fn gentler(config: &ModuleConfig) -> Option<ModuleConfig> {
    scaled(config, EASING)
}

fn scaled(config: &ModuleConfig, factor: f64) -> Option<ModuleConfig> {
    let params = Params { strength: Some(config.params.strength? * factor), ..config.params };
    Some(ModuleConfig { params, tuned: true, ..*config })
}

/// The gentlest raise that meets the limits on the AUC in a trial among the fit users, or else the strongest.
/// `None` for a method without a strength.
pub fn raise_strength(
    auditor: Auditor,
    config: &ModuleConfig,
    limits: &[Limits],
    progress: &Progress,
) -> Result<Option<ModuleConfig>> {
    let [lower @ .., Some(strongest)] = RAISES.map(|factor| scaled(config, factor)) else { return Ok(None) };
    let trial = Auditor { cohorts: &auditor.cohorts.for_tuning(), ..auditor };
    let fitter = Fitter { cohort: &trial.cohorts.fit, ranking: auditor.ranking, progress };
    for config in lower.into_iter().flatten() {
        let stack = Stack::from(fitter.module(&config, auditor.classes)?);
        let aucs = trial.strongest_attacks(BOUNDED, Some(&stack), None, progress)?;
        let meets = |(_, channel, limit): (_, Channel, f64)| {
            BOUNDED
                .iter()
                .zip(aucs)
                .any(|(&attacked, auc)| attacked == channel && auc.is_some_and(|auc| auc + MARGIN <= limit))
        };
        if limits.iter().flat_map(Limits::on_channels).all(meets) {
            return Ok(Some(config));
        }
    }
    Ok(Some(strongest))
}
