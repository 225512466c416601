//! Measures an erasure on users that its fit never saw: what attackers still learn, and what it costs.

mod classifiers;
mod cost;
mod findings;
mod limits;
mod panel;
mod statistics;
mod tuning;

pub use findings::Audit;
pub use limits::Limits;
pub use statistics::Estimate;
pub use tuning::gentlest;

use crate::dataset::Classes;
use crate::erasure::{Base, Cohorts, Stack};
use crate::error::Result;
use crate::numeric::Progress;

/// Audits `stack` for one attribute. It must have been fitted on `cohorts.fit` alone.
pub fn audit(base: Base, cohorts: &Cohorts, classes: &Classes, stack: &Stack, progress: &Progress) -> Result<Audit> {
    let observed = [&Stack::default(), stack].map(|stack| cost::Observed::of(base, &cohorts.audit, stack));
    let attacks = panel::attack(base, cohorts, classes, stack, &observed, progress)?;
    let cost = cost::Cost::of(base, &cohorts.audit, &observed);
    Ok(Audit::new(attacks, cost, cohorts, classes, stack))
}
