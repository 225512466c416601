//! Measures an erasure on users that its fit never saw: what attackers still learn, and what it costs.

mod classifiers;
mod cost;
mod findings;
mod limits;
mod panel;
mod paper_attack;
mod perceptron;
mod statistics;
mod tuning;

pub use findings::Audit;
pub use limits::{DEFAULT_NDCG_KEPT, Limits};
pub use paper_attack::paper_attack;
pub use statistics::Estimate;
pub use tuning::gentlest;

use cost::{Cost, Observed};
use panel::{Attacks, Sees};

use crate::dataset::{Classes, ItemKey, UserKey};
use crate::erasure::{Base, Cohort, Cohorts, Stack};
use crate::error::Result;
use crate::numeric::Progress;

/// Audits `stack` for one attribute. It must have been fitted on `cohorts.fit` alone.
pub fn audit(base: Base, cohorts: &Cohorts, classes: &Classes, stack: &Stack, progress: &Progress) -> Result<Audit> {
    Baseline::take(base, cohorts, classes, progress)?.audit(stack, progress)
}

/// The half of an audit that needs no module, so that it can be taken while the module is fitted.
pub struct Baseline<'a> {
    base: Base<'a>,
    cohorts: &'a Cohorts,
    classes: &'a Classes,
    observed: Observed,
    attacks: Attacks,
}

impl<'a> Baseline<'a> {
    pub fn take(base: Base<'a>, cohorts: &'a Cohorts, classes: &'a Classes, progress: &Progress) -> Result<Self> {
        let observed = Observed::of(base, &cohorts.audit, &Stack::default());
        let attacks = Attacks::on(base, cohorts, classes, &Stack::default(), &observed, progress)?;
        Ok(Self { base, cohorts, classes, observed, attacks })
    }

    pub fn audit(self, stack: &Stack, progress: &Progress) -> Result<Audit> {
        let Self { base, cohorts, classes, .. } = self;
        let observed = Observed::of(base, &cohorts.audit, stack);
        let attacks = Attacks::on(base, cohorts, classes, stack, &observed, progress)?;
        let cost = Cost::of(base, &cohorts.audit, &[self.observed, observed]);
        Ok(Audit::new([self.attacks, attacks], cost, cohorts, classes, stack))
    }
}

/// Only an audit's `attack_auc_after` and `list_auc_after`. `lists` replaces the model's own top 10s.
pub fn strongest_attacks(
    base: Base,
    cohorts: &Cohorts,
    classes: &Classes,
    stack: &Stack,
    lists: Option<&dyn Fn(UserKey) -> Vec<ItemKey>>,
    progress: &Progress,
) -> Result<[Option<f64>; 2]> {
    let mut observed = Observed::of(base, &cohorts.audit, stack);
    if let Some(list) = lists {
        observed = observed.listing(cohorts.audit.users.iter().map(|&user| list(user)));
    }
    let attacks = Attacks::on(base, cohorts, classes, stack, &observed, progress)?;
    Ok([Sees::Vectors, Sees::Lists].map(|sees| attacks.strongest(sees).map(|guesses| guesses.auc_value())))
}

/// Only an audit's `ndcg_kept`.
pub fn ndcg_kept(base: Base, audit_users: &Cohort, stack: &Stack) -> Option<Estimate> {
    Cost::of(base, audit_users, &[&Stack::default(), stack].map(|stack| Observed::of(base, audit_users, stack)))
        .ndcg_kept
}
