//! The one rule for going live. It holds for a call, a sync, a ledger, a replacement, a retraining and a rollback alike.

use itertools::Itertools;

use super::findings::Audit;
use super::limits::Limits;
use crate::erasure::Overrides;
use crate::error::{Code, Result};

/// What one request, or one job, demands of the audit of its attribute.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Terms {
    pub limits: Limits,
    /// Whoever names a method accepts what it does. For anyone else, the verdict must not be `not_reduced`.
    pub accepts_any_verdict: bool,
}

impl Terms {
    pub fn of(overrides: &Overrides, limits: Limits) -> Self {
        Self { limits, accepts_any_verdict: overrides.method.is_some() }
    }

    /// The same demands on the leak, and none on accuracy.
    pub fn on_leak_only(self) -> Self {
        Self { limits: Limits { min_ndcg_kept: Some(0.0), ..self.limits }, ..self }
    }

    /// Fails with all that `audit` misses of any of `terms`, and what to try.
    pub fn check(terms: &[Self], audit: &Audit) -> Result<()> {
        let is_unreduced = audit.shows_failure() && terms.iter().any(|terms| !terms.accepts_any_verdict);
        let verdict = is_unreduced.then(|| format!("the erasure does not work: {}", audit.verdict_reason));
        let leaks = terms.iter().flat_map(|terms| terms.limits.leak_breaches(audit)).collect_vec();
        let costs = terms.iter().filter_map(|terms| terms.limits.accuracy_breach(audit)).collect_vec();

        let advice = match (is_unreduced, !leaks.is_empty(), !costs.is_empty()) {
            (false, false, false) => return Ok(()),
            (true, _, _) => "more labelled users, a lower limits.min_ndcg_kept, or name a `method` to accept this",
            (false, true, false) => "a higher limit on the AUC, more labelled users, or a lower limits.min_ndcg_kept",
            (false, false, true) => "a lower limits.min_ndcg_kept, or a lower params.strength",
            (false, true, true) => "looser limits, or more labelled users",
        };
        let missed = verdict.into_iter().chain(leaks).chain(costs).unique().join("; ");
        Err(Code::LimitNotMet.because(format!("{missed}. Try {advice}")))
    }
}
