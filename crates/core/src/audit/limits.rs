use serde::{Deserialize, Serialize};

use super::findings::{Audit, MIN_TARGETS};
use crate::error::{Code, Result};

/// Applies where the caller sets none, and only to a module that is clearly below it.
pub const DEFAULT_NDCG_KEPT: f64 = 0.8;
/// Stands in for the default where NDCG cannot be measured: lists this different are another model's.
const RUINED_OVERLAP: f64 = 0.2;

/// What a module's audit must show. A limit that is set here also fails if it cannot be measured.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Limits {
    /// The highest acceptable `attack_auc_after`. The gentlest strength that meets it is chosen.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_attack_auc: Option<f64>,
    /// The lowest acceptable `ndcg_kept`. If unset, a module that is clearly below 0.8 fails.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_ndcg_kept: Option<f64>,
}

impl Limits {
    pub fn validate(&self) -> Result<()> {
        for (name, value, lowest) in
            [("max_attack_auc", self.max_attack_auc, 0.5), ("min_ndcg_kept", self.min_ndcg_kept, 0.0)]
        {
            if let Some(value) = value.filter(|value| !(lowest..=1.0).contains(value)) {
                return Err(
                    Code::InvalidField.because(format!("limits.{name} must be from {lowest} to 1, not {value}"))
                );
            }
        }
        Ok(())
    }

    pub fn check(&self, audit: &Audit) -> Result<()> {
        self.attack_breach(audit)
            .or_else(|| self.accuracy_breach(audit))
            .map_or(Ok(()), |breach| Err(Code::LimitNotMet.because(breach)))
    }

    fn attack_breach(&self, audit: &Audit) -> Option<String> {
        let limit = self.max_attack_auc?;
        let targets = audit.samples.audit_labels;
        match audit.attack_auc_after.filter(|_| targets >= MIN_TARGETS) {
            Some(auc) if auc <= limit => None,
            Some(auc) => Some(format!("the strongest attacker reaches an AUC of {auc}, above max_attack_auc {limit}")),
            None => Some(format!("max_attack_auc cannot be measured: {}", audit.verdict_reason)),
        }
    }

    fn accuracy_breach(&self, audit: &Audit) -> Option<String> {
        match (self.min_ndcg_kept, audit.ndcg_kept) {
            (Some(limit), Some(kept)) => (kept.value < limit)
                .then(|| format!("the module keeps {} of NDCG, below min_ndcg_kept {limit}", kept.value)),
            (Some(limit), None) => (limit > 0.0).then(|| {
                format!(
                    "min_ndcg_kept cannot be measured: {}",
                    audit.unmeasured.get("ndcg_kept").map_or("", String::as_str)
                )
            }),
            (None, Some(kept)) => (kept.high < DEFAULT_NDCG_KEPT).then(|| {
                format!(
                    "the module keeps {:.2} of NDCG, clearly below the default min_ndcg_kept of {DEFAULT_NDCG_KEPT}; \
                     only a request with a lower limits.min_ndcg_kept accepts that loss",
                    kept.value
                )
            }),
            (None, None) => audit.top10_overlap.filter(|&overlap| overlap < RUINED_OVERLAP).map(|overlap| {
                format!(
                    "NDCG cannot be measured, and only {overlap:.2} of each top 10 stays; only a request \
                     with limits.min_ndcg_kept 0 accepts that"
                )
            }),
        }
    }
}
