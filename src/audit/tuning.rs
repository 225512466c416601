//! Chooses a module's strength for a limit, without a look at the audit users.

use std::sync::Arc;

use super::audit;
use crate::dataset::Classes;
use crate::erasure::{Base, Choice, Cohorts, Eraser, Guard, Params, Recipe, Stack};
use crate::error::Result;
use crate::numeric::Progress;

const STRENGTHS: [f64; 4] = [0.05, 0.25, 1.0, 4.0];
/// The real audit is another sample of users, and there is no second try once it has been read.
const MARGIN: f64 = 0.02;

/// The gentlest recipe whose attack AUC stays under `highest`, or else the strongest.
/// A strength that the caller chose is kept.
pub fn gentlest(
    base: Base,
    cohorts: &Cohorts,
    classes: &Classes,
    choice: &Choice,
    highest: f64,
    progress: &Progress,
) -> Result<Recipe> {
    let recipe = choice.recipe();
    if choice.params.strength.is_some() || recipe.params.strength.is_none() {
        return Ok(recipe);
    }
    let at = |strength| Recipe { params: Params { strength: Some(strength), ..recipe.params }, ..recipe };
    let ([gentler @ .., strongest], trial) = (STRENGTHS, cohorts.for_tuning());
    for strength in gentler {
        let eraser = Eraser::fit(&at(strength), base, &trial.fit, classes, progress)?;
        let guard = Guard::fit(&trial.fit, &[(&eraser, classes)]);
        let found = audit(base, &trial, classes, &Stack::new(vec![Arc::new(eraser)], guard), progress)?;
        if found.attack_auc_after.is_some_and(|auc| auc + MARGIN <= highest) {
            return Ok(at(strength));
        }
    }
    Ok(at(strongest))
}
