//! From the attacks and the cost to an audit with a verdict.

use itertools::Itertools;
use std::collections::{BTreeMap, HashMap};

use rayon::prelude::*;
use recuse_core::audit::{
    AttackMetrics, Attacker, AttackerResult, Audit, Channel, Exposure, MIN_CLASS_USERS, MIN_TARGETS, Samples, Verdict,
};
use recuse_core::dataset::Classes;
use strum::VariantArray;

use super::attacks::Attacks;
use super::bootstrap::Resamples;
use super::cost::Cost;
use super::statistics::{MIN_MEMBERS, Predictions};
use super::verdict::Fall;
use crate::cohort::Cohorts;

const AMPLE_LABELS: usize = 1000;

pub(super) fn findings(
    attacks: [&Attacks; 2],
    cost: Option<Cost>,
    exposure: Option<Exposure>,
    cohorts: &Cohorts,
    classes: &Classes,
    is_capped: bool,
) -> Audit {
    let ranked = cost.is_some();
    let cost = cost.unwrap_or_default();
    let samples = Samples {
        classes: classes.count(),
        fit_users: cohorts.fit.users.len(),
        fit_labels: classes.among(&cohorts.fit.users).0.len(),
        audit_users: cohorts.audit.users.len(),
        audit_labels: classes.among(&cohorts.audit.users).0.len(),
        ranked_users: cost.ranked_users,
    };
    let floor =
        |&channel: &Channel| Some((channel, attacks[0].by_chance(channel)?.max(attacks[1].by_chance(channel)?)));
    let by_chance: BTreeMap<_, _> = Channel::VARIANTS.par_iter().filter_map(floor).collect();
    let fall = |(&channel, &by_chance): (&Channel, &f64)| Some((channel, Fall::on(channel, attacks, by_chance)?));
    let falls: BTreeMap<_, _> = by_chance.par_iter().filter_map(fall).collect();
    let (verdict, verdict_reason) = judge(falls.get(&Channel::Vectors), samples);
    let mut audit = Audit {
        attackers: results(attacks, classes),
        by_chance,
        exposure,
        ndcg_before: cost.ndcg[0],
        ndcg_after: cost.ndcg[1],
        ndcg_kept: cost.ndcg_kept,
        ndcg_kept_by_class: cost.by_class,
        top10_overlap: cost.overlap,

        in_sample: cost.in_sample,
        impact: cost.impact,
        verdict,
        verdict_reason,
        samples,
        unmeasured: BTreeMap::new(),
        warnings: warnings(samples, classes, is_capped),
    };

    audit.unmeasured = gaps(&audit, ranked);
    audit.warnings.extend(open_channels(&falls));
    if let Some((channel, auc)) = audit
        .worst_channel()
        .filter(|(channel, auc)| *auc > audit.by_chance[channel])
        .filter(|_| verdict != Verdict::Inconclusive)
    {
        audit.verdict_reason += &format!("; the attribute now shows most in {}, at {auc:.2}", channel.in_words());
    }
    audit
}

fn results([before, after]: [&Attacks; 2], classes: &Classes) -> Vec<AttackerResult> {
    let sizes = before.0.iter().map(|(_, predictions)| predictions.users()).unique();
    let resamples: HashMap<usize, Resamples> = sizes.map(|users| (users, Resamples::of(users))).collect();
    let metrics = |predictions: &Predictions| {
        let resamples = &resamples[&predictions.users()];
        let (class, worst_class_auc) = predictions.worst_class(resamples);
        AttackMetrics {
            auc: predictions.auc(resamples),
            balanced_accuracy: predictions.balanced_accuracy(resamples),
            worst_class: classes.names[class].clone(),
            worst_class_auc,
        }
    };
    let result = |((name, before), (_, after)): (&(Attacker, Predictions), &(Attacker, Predictions))| AttackerResult {
        name: *name,
        sees: name.channel(),
        before: metrics(before),
        after: metrics(after),
    };
    before.0.par_iter().zip(&after.0).map(result).collect()
}

fn judge(fall: Option<&Fall>, samples: Samples) -> (Verdict, String) {
    let Some(fall) = fall else {
        let labelled = samples.audit_labels;
        let reason =
            format!("{labelled} audit users have a label; a verdict needs {MIN_TARGETS}, in two classes or more");
        return (Verdict::Inconclusive, reason);
    };
    let (verdict, what_happened) = fall.verdict();
    (verdict, format!("on vectors, the strongest attacker's AUC {what_happened}"))
}

/// A warning for each channel, which the erasure did little for. The verdict has the vectors, and the probe is out of reach.
fn open_channels(falls: &BTreeMap<Channel, Fall>) -> Vec<String> {
    let warning = |(channel, fall): (&Channel, &Fall)| {
        let (verdict, what_happened) = fall.verdict();
        (verdict == Verdict::NotReduced)
            .then(|| format!("on {}, the strongest attacker's AUC {what_happened}", channel.in_words()))
    };
    falls
        .iter()
        .filter(|(channel, _)| ![Channel::Vectors, Channel::Probe].contains(channel))
        .filter_map(warning)
        .collect()
}

fn gaps(audit: &Audit, ranked: bool) -> BTreeMap<String, String> {
    let unless_unranked = |why: &str| {
        if ranked { why } else { "there are no item vectors and interactions to make lists from" }.to_owned()
    };
    let few_labels = format!("fewer than two classes have {MIN_MEMBERS} audit users");
    let mut gaps = BTreeMap::new();
    for &channel in Channel::VARIANTS.iter().filter(|&&channel| audit.auc_after(channel).is_none()) {
        let why = match channel {
            _ if audit.attackers.is_empty() => few_labels.clone(),
            Channel::Repeated => "there is only one vector for each user".to_owned(),
            Channel::RepeatedLists => unless_unranked("there is only one vector for each user"),
            Channel::FoldedIn => unless_unranked("the model makes no vectors from these users' histories"),
            _ => unless_unranked(&few_labels),
        };
        gaps.extend(["before", "after"].map(|when| (format!("{}_{when}", channel.figure()), why.clone())));
    }

    let mut explain = |missing: bool, figures: &[&str], why: &str| {
        gaps.extend(figures.iter().filter(|_| missing).map(|&figure| (figure.to_owned(), unless_unranked(why))));
    };
    explain(audit.ndcg_before.is_none(), &["ndcg_before", "ndcg_after"], "no audit user has withheld interactions");
    explain(audit.ndcg_kept.is_none(), &["ndcg_kept"], "the model finds too few of the audit users' withheld items");
    let small_classes =
        format!("fewer than two classes have {MIN_CLASS_USERS} of the audit users whose lists are compared");
    explain(
        audit.exposure.is_none(),
        &["exposure", "exposure_gap_before", "exposure_gap_after", "exposure_gap_by_chance"],
        &small_classes,
    );
    explain(audit.top10_overlap.is_none(), &["top10_overlap"], "there are no audit users");
    explain(audit.impact.pop_lift.change.is_none(), &["impact"], "no audit user has both a history and a list");
    gaps
}

fn warnings(samples: Samples, classes: &Classes, is_capped: bool) -> Vec<String> {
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
    if classes.is_scale() {
        warnings.push(
            "the values are read as a scale, so only their order is erased and audited; write codes as words".into(),
        );
    }
    if classes.off_scale > 0 {
        warnings.push("some labels are neither numbers nor dates like 1990-01-31, and count as unknown".into());
    }
    if is_capped {
        warnings
            .push("only the main differences among the many classes are erased, to spare accuracy, so an attacker can still beat chance".into());
    }
    warnings
}
