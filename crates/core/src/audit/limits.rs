use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::attackers::Channel;
use super::findings::{Audit, MIN_TARGETS};
use crate::error::{Code, Result};

/// Applies where the caller sets none, and only to a module that is clearly below it.
pub const DEFAULT_NDCG_KEPT: f64 = 0.8;
/// Stands in for the default where NDCG cannot be measured: lists this different are another model's.
const RUINED_OVERLAP: f64 = 0.2;

/// What a module's audit must show. A limit that is set here also fails if it cannot be measured.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct Limits {
    /// The highest acceptable `attack_auc_after`. To meet it, `pau` spends more accuracy, up to `min_ndcg_kept`.
    #[cfg_attr(feature = "openapi", schema(minimum = 0.5, maximum = 1))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_attack_auc: Option<f64>,
    /// The same for `list_auc_after` and `long_list_auc_after`.
    #[cfg_attr(feature = "openapi", schema(minimum = 0.5, maximum = 1))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_list_auc: Option<f64>,
    /// The lowest acceptable `ndcg_kept`. If unset, a module that is clearly below 0.8 fails.
    #[cfg_attr(feature = "openapi", schema(minimum = 0, maximum = 1))]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_ndcg_kept: Option<f64>,
}

impl Limits {
    pub fn validate(&self) -> Result<()> {
        for (name, value, lowest) in [
            ("max_attack_auc", self.max_attack_auc, 0.5),
            ("max_list_auc", self.max_list_auc, 0.5),
            ("min_ndcg_kept", self.min_ndcg_kept, 0.0),
        ] {
            if let Some(value) = value.filter(|value| !(lowest..=1.0).contains(value)) {
                return Err(
                    Code::InvalidField.because(format!("limits.{name} must be from {lowest} to 1, not {value}"))
                );
            }
        }
        Ok(())
    }

    /// Each limit that `audit` misses, as a clause.
    pub fn breaches(&self, audit: &Audit) -> Vec<String> {
        self.leak_breaches(audit).into_iter().chain(self.accuracy_breach(audit)).collect()
    }

    pub(super) fn leak_breaches(&self, audit: &Audit) -> Vec<String> {
        let breach = |(name, channel, limit): (&str, Channel, f64)| match audit
            .auc_after(channel)
            .filter(|_| audit.samples.audit_labels >= MIN_TARGETS)
        {
            Some(auc) if auc <= limit => None,
            Some(auc) => Some(format!(
                "the strongest attacker on {} reaches an AUC of {auc}, above {name} {limit}",
                channel.in_words()
            )),
            None => Some(format!(
                "{name} cannot be measured: {}",
                audit.why_unmeasured(channel).unwrap_or(&audit.verdict_reason)
            )),
        };
        self.on_channels().filter_map(breach).dedup().collect()
    }

    /// The limits on an AUC that are set, each with its name and a channel that it bounds.
    pub fn on_channels(&self) -> impl Iterator<Item = (&'static str, Channel, f64)> + use<> {
        let all = [
            ("max_attack_auc", Channel::Vectors, self.max_attack_auc),
            ("max_list_auc", Channel::Lists, self.max_list_auc),
            ("max_list_auc", Channel::LongLists, self.max_list_auc),
        ];
        all.into_iter().filter_map(|(name, channel, limit)| Some((name, channel, limit?)))
    }

    pub(super) fn accuracy_breach(&self, audit: &Audit) -> Option<String> {
        match (self.min_ndcg_kept, audit.ndcg_kept) {
            (Some(limit), Some(kept)) => (kept.value < limit)
                .then(|| format!("the erasure keeps {} of NDCG, below min_ndcg_kept {limit}", kept.value)),
            (Some(limit), None) => (limit > 0.0).then(|| {
                format!(
                    "min_ndcg_kept cannot be measured: {}",
                    audit.unmeasured.get("ndcg_kept").map_or("", String::as_str)
                )
            }),
            (None, Some(kept)) => (kept.high < DEFAULT_NDCG_KEPT).then(|| {
                format!(
                    "the erasure keeps {:.2} of NDCG, clearly below the default min_ndcg_kept of {DEFAULT_NDCG_KEPT}",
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
