//! From the attacks and the cost to an audit with a verdict.

use std::collections::BTreeMap;

use rayon::prelude::*;
use recuse_core::audit::{AttackMetrics, AttackerResult, Audit, Channel, MIN_TARGETS, Samples, Verdict};
use recuse_core::dataset::Classes;
use recuse_core::erasure::Stack;

use super::cost::Cost;
use super::panel::Attacks;
use super::statistics::{MIN_MEMBERS, Predictions};
use crate::cohort::Cohorts;

const AMPLE_LABELS: usize = 1000;

pub(super) fn findings(
    attacks: [Attacks; 2],
    cost: Option<Cost>,
    cohorts: &Cohorts,
    classes: &Classes,
    stack: &Stack,
) -> Audit {
    let ranked = cost.is_some();
    let cost = cost.unwrap_or_default();
    let metrics = |predictions: &Predictions| {
        let (class, worst_class_auc) = predictions.worst_class();
        let worst_class = classes.names[class].clone();
        AttackMetrics {
            auc: predictions.auc(),
            balanced_accuracy: predictions.balanced_accuracy(),
            worst_class,
            worst_class_auc,
        }
    };
    let attackers = (attacks[0].predictions.par_iter().zip(&attacks[1].predictions))
        .map(|((name, before), (_, after))| AttackerResult {
            name: *name,
            sees: name.channel(),
            before: metrics(before),
            after: metrics(after),
        })
        .collect();
    let auc = |sees, when: usize| attacks[when].strongest(sees).map(Predictions::auc_value);
    let (verdict, verdict_reason) = judge(&attacks);
    let samples = Samples {
        classes: classes.count(),
        fit_users: cohorts.fit.users.len(),
        fit_labels: classes.among(&cohorts.fit.users).0.len(),
        audit_users: cohorts.audit.users.len(),
        audit_labels: attacks[0].targets,
        ranked_users: cost.ranked_users,
    };

    let audit = Audit {
        attack_auc_before: auc(Channel::Vectors, 0),
        attack_auc_after: auc(Channel::Vectors, 1),
        list_auc_before: auc(Channel::Lists, 0),
        list_auc_after: auc(Channel::Lists, 1),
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
    Audit { unmeasured: gaps(&audit, ranked), ..audit }
}

fn gaps(audit: &Audit, ranked: bool) -> BTreeMap<String, String> {
    let mut gaps = BTreeMap::new();
    let mut explain = |missing: bool, figures: &[&str], why: &str| {
        gaps.extend(figures.iter().filter(|_| missing).map(|&figure| (figure.to_owned(), why.to_owned())));
    };
    let attacks = ["attack_auc_before", "attack_auc_after", "list_auc_before", "list_auc_after"];
    explain(
        audit.attack_auc_after.is_none(),
        &attacks,
        &format!("fewer than two classes have {MIN_MEMBERS} audit users"),
    );
    explain(audit.ndcg_before.is_none(), &["ndcg_before", "ndcg_after"], "no audit user has withheld interactions");
    explain(audit.ndcg_kept.is_none(), &["ndcg_kept"], "the model finds too few of the audit users' withheld items");
    explain(audit.top10_overlap.is_none(), &["top10_overlap"], "there are no audit users");
    explain(audit.impact.pop_lift.change.is_none(), &["impact"], "no audit user has both a history and a list");

    let of_lists =
        ["list_auc_before", "list_auc_after", "ndcg_before", "ndcg_after", "ndcg_kept", "top10_overlap", "impact"];
    explain(!ranked, &of_lists, "there are no item vectors and interactions to make lists from");
    gaps
}

fn judge([before, after]: &[Attacks; 2]) -> (Verdict, String) {
    let targets = before.targets;
    let strongest = before.strongest(Channel::Vectors).zip(after.strongest(Channel::Vectors));
    let Some((before, after)) = strongest.filter(|_| targets >= MIN_TARGETS) else {
        let reason =
            format!("{targets} audit users have a label; a verdict needs {MIN_TARGETS}, in two classes or more");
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
    if samples.fit_labels < AMPLE_LABELS {
        warnings.push(format!("fitted on {} labels; erasure is weaker under {AMPLE_LABELS}", samples.fit_labels));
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
