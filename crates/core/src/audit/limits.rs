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
    /// The highest acceptable `attack_auc_after`. If the default strength misses it, a higher one is tried.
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

    pub fn leak_breaches(&self, audit: &Audit) -> Vec<String> {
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

    pub fn accuracy_breach(&self, audit: &Audit) -> Option<String> {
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
                    "the module keeps {:.2} of NDCG, clearly below the default min_ndcg_kept of {DEFAULT_NDCG_KEPT}",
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

/// Why `audit` fails any of `limits`: all that it misses, the figures reached, and what to try.
/// `others` are the audits of other strengths that failed too.
pub fn check_limits(limits: &[Limits], audit: &Audit, others: &[Audit]) -> Result<()> {
    let missed = limits.iter().flat_map(|limits| limits.breaches(audit)).unique().join("; ");
    if missed.is_empty() {
        return Ok(());
    }

    let audits = || others.iter().chain([audit]);
    // Rounded so that each figure, given as a limit, would have been met.
    let lowest_aucs = [("vectors", &[Channel::Vectors][..]), ("lists", &[Channel::Lists, Channel::LongLists])]
        .into_iter()
        .filter_map(|(what, channels)| {
            let worst =
                |audit: &Audit| channels.iter().filter_map(|&channel| audit.auc_after(channel)).reduce(f64::max);
            let auc = audits().filter_map(worst).reduce(f64::min)?;
            Some(format!("an AUC of {:.3} on {what}", (auc * 1e3).ceil() / 1e3))
        });
    let most_kept = audits().filter_map(|audit| Some(audit.ndcg_kept?.value)).reduce(f64::max);
    let reached =
        lowest_aucs.chain(most_kept.map(|kept| format!("{:.3} of NDCG", (kept * 1e3).floor() / 1e3))).join(", ");
    let reached = if reached.is_empty() { "none".into() } else { reached };

    let leaks = limits.iter().any(|limits| !limits.leak_breaches(audit).is_empty());
    let costs = limits.iter().any(|limits| limits.accuracy_breach(audit).is_some());
    let advice = match (leaks, costs) {
        (true, false) => "a higher limit on the AUC, more labelled users, or `pau` with a higher params.strength",
        (false, _) => "a lower limits.min_ndcg_kept, or a lower params.strength",
        (true, true) => "looser limits, or more labelled users",
    };
    Err(Code::LimitNotMet.because(format!("{missed}. The best figures reached: {reached}. Try {advice}")))
}

/// What a module is held to if nobody chose its method or set a limit.
pub fn check_reduced(audit: &Audit) -> Result<()> {
    if !audit.shows_failure() {
        return Ok(());
    }
    Err(Code::LimitNotMet.because(format!(
"the erasure does not work: {}. Try more labelled users, a higher params.strength, or name a `method` to accept this",
audit.verdict_reason
)))
}
