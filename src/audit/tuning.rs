//! Chooses a module's strength for a limit, without a look at the audit users.

use std::sync::Arc;

use super::{Limits, strongest_attacks};
use crate::dataset::Classes;
use crate::erasure::{Base, Choice, Cohorts, Eraser, Guard, Params, Recipe, Stack};
use crate::error::Result;
use crate::numeric::Progress;

const STRENGTHS: [f64; 4] = [0.05, 0.25, 1.0, 4.0];
/// The real audit is another sample of users, and there is no second try once it has been read.
const MARGIN: f64 = 0.02;

/// The gentlest recipe that meets every `max_attack_auc` in `limits`, or else the strongest.
/// A strength that the caller chose is kept.
pub fn gentlest(
    base: Base,
    cohorts: &Cohorts,
    classes: &Classes,
    choice: &Choice,
    limits: &[Limits],
    progress: &Progress,
) -> Result<Recipe> {
    let recipe = choice.recipe();
    let highest = limits.iter().filter_map(|limits| limits.max_attack_auc).reduce(f64::min);
    let (Some(highest), Some(default), None) = (highest, recipe.params.strength, choice.params.strength) else {
        return Ok(recipe);
    };
    // A request that names no limit is owed the default, however little another asks for.
    let floor = if limits.iter().any(|limits| limits.max_attack_auc.is_none()) { default } else { 0.0 };
    let at = |strength| Recipe { params: Params { strength: Some(strength), ..recipe.params }, tuned: true, ..recipe };
    let ([gentler @ .., strongest], trial) = (STRENGTHS, cohorts.for_tuning());
    for strength in gentler.into_iter().filter(|&strength| strength >= floor) {
        let eraser = Eraser::fit(&at(strength), base, &trial.fit, classes, progress)?;
        let guard = Guard::fit(&trial.fit, &[(&eraser, classes)]);
        let [found, _] =
            strongest_attacks(base, &trial, classes, &Stack::new(vec![Arc::new(eraser)], guard), None, progress)?;
        if found.is_some_and(|auc| auc + MARGIN <= highest) {
            return Ok(at(strength));
        }
    }
    Ok(at(strongest))
}
