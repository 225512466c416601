//! What an audit finds.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::attackers::{Attacker, Channel};
use crate::ranking::Impact;

/// With fewer labelled audit users than this, no verdict is given.
pub const MIN_TARGETS: usize = 100;

/// What attackers learn, and what users lose, on users whose vectors and labels the fit never saw.
/// An AUC of 0.5 is chance. A null figure has its reason in `unmeasured`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Audit {
    /// The strongest attacker on vectors, without the erasure.
    pub attack_auc_before: Option<f64>,
    /// The strongest attacker on vectors, with the erasure.
    pub attack_auc_after: Option<f64>,
    /// The strongest attacker who sees only top-10 lists, without the erasure.
    pub list_auc_before: Option<f64>,
    pub list_auc_after: Option<f64>,
    /// NDCG@10 on interactions that the model was not trained on, unless `in_sample`.
    pub ndcg_before: Option<f64>,
    pub ndcg_after: Option<f64>,
    /// `ndcg_after / ndcg_before`.
    pub ndcg_kept: Option<Estimate>,
    /// The share of a user's top 10 that stays in it.
    pub top10_overlap: Option<f64>,
    /// The NDCG and recall figures rest on interactions that the model may have been trained on.
    pub in_sample: bool,
    pub impact: Impact,
    pub verdict: Verdict,
    pub verdict_reason: String,
    pub attackers: Vec<AttackerResult>,
    pub samples: Samples,
    /// For each null figure, why it could not be measured.
    pub unmeasured: BTreeMap<String, String>,
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Verdict {
    Reduced,
    NotReduced,
    Inconclusive,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AttackerResult {
    pub name: Attacker,
    pub sees: Channel,
    pub before: AttackMetrics,
    pub after: AttackMetrics,
}

/// How well one attacker did.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AttackMetrics {
    /// Each class against the rest, averaged.
    pub auc: Estimate,
    /// Chance is one over the number of classes.
    pub balanced_accuracy: Estimate,
    /// The class that is told from the rest most easily.
    pub worst_class: String,
    pub worst_class_auc: Estimate,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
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

/// A figure and its 95% interval, from resampling the users.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}
