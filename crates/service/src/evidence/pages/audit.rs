//! One audit, as a part of a page.

use itertools::Itertools;
use maud::{Markup, html};
use recuse_core::audit::Audit;

use super::exposure;
use super::markup::{change, estimate, table};

pub const HOW_TO_READ: &str = "Attackers try to guess the attribute of users whom the erasure was not fitted on. \
    An AUC of 0.50 is chance and 1.00 is certainty. NDCG@10 is the accuracy of a top 10. Ranges are 95% intervals.";

pub fn audit(audit: &Audit) -> Markup {
    let columns =
        ["Attacker", "Sees", "AUC before", "AUC after", "By chance", "Balanced accuracy", "Easiest class after"];
    let lift = audit.impact.pop_lift;
    let gap = audit.impact.disparate_impact;
    let attackers = audit.attackers.iter().map(|attacker| {
        let before = &attacker.before;
        let after = &attacker.after;
        html! {
            td { (attacker.name.to_string().replace('_', " ")) }
            td { (attacker.sees.in_words()) }
            td { (estimate(before.auc)) }
            td { (estimate(after.auc)) }
            td { @if let Some(auc) = audit.by_chance.get(&attacker.sees) { (format!("up to {auc:.2}")) } }
            td { (change(Some(before.balanced_accuracy.value), Some(after.balanced_accuracy.value), 2)) }
            td { (after.worst_class) ": " (estimate(after.worst_class_auc)) }
        }
    });
    html! {
        p { (audit.summary().join(" ")) }
        @if let Some(found) = &audit.exposure { (exposure::chart(found)) }
        p { "Verdict: " (audit.verdict_reason) "." }
        (table(&columns, attackers))
        @if let Some(found) = &audit.exposure { (exposure::tables(found)) }
        p {
            "NDCG@10: " (change(audit.ndcg_before, audit.ndcg_after, 4))
            @if let Some(kept) = audit.ndcg_kept { ", a share of " (estimate(kept)) } ". "
            @for one in &audit.ndcg_kept_by_class {
                @if let Some(kept) = one.ndcg_kept { "For " (one.class) ": " (estimate(kept)) ". " }
            }
            @if let Some(overlap) = audit.top10_overlap { (format!("Of each top 10, {:.0}% stays. ", overlap * 100.0)) }
            @if audit.in_sample { "The model may have been trained on the interactions that NDCG is measured on. " }
            "Popularity lift: " (change(lift.before, lift.after, 2)) "; the gap between users of niche and of "
            "mainstream taste: " (change(gap.before, gap.after, 2)) "."
        }
        p.quiet {
            "Fitted on " (audit.samples.fit_users) " users, " (audit.samples.fit_labels) " of them labelled. Attacked on "
            (audit.samples.audit_labels) " others, in " (audit.samples.classes) " classes. NDCG is from "
            (audit.samples.ranked_users) " users."
        }
        @for warning in audit.warnings.iter().chain(audit.unmeasured.values().unique()) { p.warning { "Note: " (warning) "." } }
    }
}
