//! The audit as it is stored and shown.

use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::cost::Cost;
use super::panel::{Attacker, Attacks, Sees};
use super::statistics::{Estimate, FEWEST_MEMBERS, Guesses};
use crate::dataset::Classes;
use crate::erasure::{Cohorts, Stack};
use crate::ranking::Impact;

/// With fewer labelled audit users than this, no verdict is given.
pub const FEWEST_TARGETS: usize = 100;
const PLENTY_OF_LABELS: usize = 1000;

/// What attackers learn, and what users lose, on users whose vectors and labels the fit never saw.
/// An AUC of 0.5 is chance. A null figure has its reason in `unmeasured`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Verdict {
    Reduced,
    NotReduced,
    Inconclusive,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AttackerResult {
    pub name: Attacker,
    pub sees: Sees,
    pub before: Success,
    pub after: Success,
}

/// How well one attacker did.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Success {
    /// Each class against the rest, averaged.
    pub auc: Estimate,
    /// Chance is one over the number of classes.
    pub balanced_accuracy: Estimate,
    /// The class that is told from the rest most easily.
    pub worst_class: String,
    pub worst_class_auc: Estimate,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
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

impl Audit {
    pub(super) fn new(attacks: [Attacks; 2], cost: Cost, cohorts: &Cohorts, classes: &Classes, stack: &Stack) -> Self {
        let success = |guesses: &Guesses| {
            let (class, worst_class_auc) = guesses.worst_class();
            let worst_class = classes.names[class].clone();
            Success { auc: guesses.auc(), balanced_accuracy: guesses.balanced_accuracy(), worst_class, worst_class_auc }
        };
        let attackers = (attacks[0].guesses.par_iter().zip(&attacks[1].guesses))
            .map(|((name, before), (_, after))| AttackerResult {
                name: *name,
                sees: name.sees(),
                before: success(before),
                after: success(after),
            })
            .collect();
        let auc = |sees, when: usize| attacks[when].strongest(sees).map(Guesses::auc_value);
        let (verdict, verdict_reason) = judge(&attacks);
        let samples = Samples {
            classes: classes.count(),
            fit_users: cohorts.fit.users.len(),
            fit_labels: classes.among(&cohorts.fit.users).0.len(),
            audit_users: cohorts.audit.users.len(),
            audit_labels: attacks[0].targets,
            ranked_users: cost.ranked_users,
        };

        let audit = Self {
            attack_auc_before: auc(Sees::Vectors, 0),
            attack_auc_after: auc(Sees::Vectors, 1),
            list_auc_before: auc(Sees::Lists, 0),
            list_auc_after: auc(Sees::Lists, 1),
            ndcg_before: cost.ndcg[0],
            ndcg_after: cost.ndcg[1],
            ndcg_kept: cost.ndcg_kept,
            top10_overlap: cost.overlap,
            in_sample: cost.in_sample,
            impact: cost.impact,
            verdict,
            verdict_reason,
            attackers,
            samples,
            unmeasured: BTreeMap::new(),
            warnings: warnings(samples, classes, stack),
        };
        Self { unmeasured: audit.gaps(), ..audit }
    }

    fn gaps(&self) -> BTreeMap<String, String> {
        let attacks = ["attack_auc_before", "attack_auc_after", "list_auc_before", "list_auc_after"];

        let few_labels = format!("fewer than two classes have {FEWEST_MEMBERS} audit users");
        let gaps: [(bool, &[&str], &str); 5] = [
            (self.attack_auc_after.is_none(), &attacks, &few_labels),
            (self.ndcg_before.is_none(), &["ndcg_before", "ndcg_after"], "no audit user has withheld interactions"),
            (self.ndcg_kept.is_none(), &["ndcg_kept"], "the model finds too few of the audit users' withheld items"),
            (self.top10_overlap.is_none(), &["top10_overlap"], "there are no audit users"),
            (self.impact.pop_lift.change.is_none(), &["impact"], "no audit user has both a history and a list"),
        ];
        let open = gaps.into_iter().filter(|&(missing, ..)| missing);
        open.flat_map(|(_, figures, why)| figures.iter().map(move |&figure| (figure.into(), why.into()))).collect()
    }
}

fn judge([before, after]: &[Attacks; 2]) -> (Verdict, String) {
    let (targets, strongest) = (before.targets, before.strongest(Sees::Vectors).zip(after.strongest(Sees::Vectors)));
    let Some((before, after)) = strongest.filter(|_| targets >= FEWEST_TARGETS) else {
        let reason =
            format!("{targets} audit users have a label; a verdict needs {FEWEST_TARGETS}, in two classes or more");
        return (Verdict::Inconclusive, reason);
    };
    if before.auc().low <= 0.5 {
        return (Verdict::Inconclusive, "no attacker clearly beat chance even before the erasure".into());
    }
    let figures =
        format!("the strongest attacker's AUC went from {:.2} to {:.2}", before.auc_value(), after.auc_value());
    match before.lead_over(after).low > 0.0 {
        true => (Verdict::Reduced, format!("{figures}, a fall beyond sampling error")),
        false => (Verdict::NotReduced, format!("{figures}, which is no fall beyond sampling error")),
    }
}

fn warnings(samples: Samples, classes: &Classes, stack: &Stack) -> Vec<String> {
    let mut warnings = Vec::new();
    if samples.fit_labels < PLENTY_OF_LABELS {
        warnings.push(format!("fitted on {} labels; erasure is weaker under {PLENTY_OF_LABELS}", samples.fit_labels));
    }
    if classes.pooled > 1 {
        warnings.push(format!(
            "{} rare classes were pooled; differences among them are neither erased nor audited",
            classes.pooled
        ));
    }
    if stack.is_capped() {
        warnings
            .push("the guard's rank was capped to spare accuracy, so a linear attacker can still beat chance".into());
    }
    warnings
}
