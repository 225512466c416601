//! What an audit finds.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::attackers::{Attacker, Channel};
use super::estimate::Estimate;
use super::exposure::Exposure;
use crate::ranking::Impact;

/// With fewer labelled audit users than this, no verdict is given.
pub const MIN_TARGETS: usize = 100;

/// What attackers learn, and what users lose, on users whose vectors and labels the fit never saw.
/// A null figure has its reason in `unmeasured`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Audit {
    pub attackers: Vec<AttackerResult>,
    /// For each channel, the AUC that its strongest attacker rarely exceeds on shuffled labels.
    #[serde(default)]
    pub by_chance: BTreeMap<Channel, f64>,
    #[serde(default)]
    pub exposure: Option<Exposure>,
    /// NDCG@10 on interactions that the model was not trained on, unless `in_sample`.
    pub ndcg_before: Option<f64>,
    pub ndcg_after: Option<f64>,
    /// `ndcg_after / ndcg_before`.
    pub ndcg_kept: Option<Estimate>,
    #[serde(default)]
    pub ndcg_kept_by_class: Vec<ClassCost>,
    /// The share of a user's top 10 that stays in it.
    pub top10_overlap: Option<f64>,

    /// The NDCG and recall figures rest on interactions that the model may have been trained on.
    pub in_sample: bool,
    pub impact: Impact,
    pub verdict: Verdict,
    pub verdict_reason: String,
    pub samples: Samples,
    /// For each null figure, why it could not be measured.
    pub unmeasured: BTreeMap<String, String>,
    pub warnings: Vec<String>,
}

impl Audit {
    /// That of the channel's strongest attacker, without the erasure.
    pub fn auc_before(&self, channel: Channel) -> Option<f64> {
        self.attackers_on(channel).map(|one| one.before.auc.value).reduce(f64::max)
    }

    pub fn auc_after(&self, channel: Channel) -> Option<f64> {
        self.attackers_on(channel).map(|one| one.after.auc.value).reduce(f64::max)
    }

    fn attackers_on(&self, channel: Channel) -> impl Iterator<Item = &AttackerResult> {
        self.attackers.iter().filter(move |one| one.sees == channel)
    }

    /// The channel that leaks most with the erasure, and its AUC. The probe reads the history, which no erasure changes.
    pub fn worst_channel(&self) -> Option<(Channel, f64)> {
        let aucs =
            self.attackers.iter().filter(|one| one.sees != Channel::Probe).map(|one| (one.sees, one.after.auc.value));
        aucs.max_by(|a, b| a.1.total_cmp(&b.1))
    }

    /// Whether the erasure clearly does too little. A verdict that was not held against chance does not show that.
    pub fn shows_failure(&self) -> bool {
        self.verdict == Verdict::NotReduced && self.is_held_against_chance()
    }

    /// Whether its attackers were compared with shuffled labels, or there were none. Older stored audits were not.
    pub fn is_held_against_chance(&self) -> bool {
        !self.by_chance.is_empty() || self.attackers.is_empty()
    }

    /// `None` if it was measured. A stored audit may be older than the channel.
    pub fn why_unmeasured(&self, channel: Channel) -> Option<&str> {
        let given = self.unmeasured.get(&format!("{}_after", channel.figure()));
        let why = given.map_or("the audit is from a release that did not attack every channel", String::as_str);
        self.auc_after(channel).is_none().then_some(why)
    }
}

/// What an erasure costs the members of one class.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ClassCost {
    pub class: String,
    /// Null where the model finds too few of their withheld items.
    pub ndcg_kept: Option<Estimate>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Verdict {
    Reduced,
    NotReduced,
    Inconclusive,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct AttackerResult {
    pub name: Attacker,
    pub sees: Channel,
    pub before: AttackMetrics,
    pub after: AttackMetrics,
}

/// How well one attacker did.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema), schema(as = Success))]
pub struct AttackMetrics {
    /// Each class against the rest, averaged. For a number or a date, how often two users are put in the right order.
    pub auc: Estimate,
    /// Chance is one over the number of classes.
    pub balanced_accuracy: Estimate,
    /// The class that is told from the rest most easily.
    pub worst_class: String,
    pub worst_class_auc: Estimate,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Samples {
    pub classes: usize,
    pub fit_users: usize,
    pub fit_labels: usize,
    pub audit_users: usize,
    /// The audit users that the attackers were scored on.
    pub audit_labels: usize,
    /// The audit users that NDCG was measured on.
    pub ranked_users: usize,
}
