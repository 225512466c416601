//! An audit, with each channel's strongest attacker as a field.

use std::collections::BTreeMap;

use recuse_core::audit::{self, AttackerResult, Channel, ClassCost, Estimate, Samples, Verdict};
use recuse_core::ranking::Impact;
use serde::Serialize;
use strum::VariantArray;

/// What attackers learn, and what users lose, on users whose vectors and labels the fit never saw.
/// An AUC of 0.5 is chance. A null figure has its reason in `unmeasured`.
#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Audit {
    /// The strongest attacker on vectors, without the erasure.
    attack_auc_before: Option<f64>,
    /// The strongest attacker on vectors, with the erasure.
    attack_auc_after: Option<f64>,
    /// The strongest attacker who sees only top-10 lists and their scores, without the erasure.
    list_auc_before: Option<f64>,
    list_auc_after: Option<f64>,
    /// The same for top-100 lists.
    long_list_auc_before: Option<f64>,
    long_list_auc_after: Option<f64>,
    /// The same for which of the 500 most popular items are left out, as `allow`, `include_seen` or paging shows.
    probe_auc_before: Option<f64>,
    probe_auc_after: Option<f64>,
    /// The same for vectors that are made from a history, as for a new user or a session.
    folded_in_auc_before: Option<f64>,
    folded_in_auc_after: Option<f64>,
    /// The same for 16 vectors of one user at different times; null for a model whose vectors stand still.
    repeated_auc_before: Option<f64>,
    repeated_auc_after: Option<f64>,
    /// The channel with the highest AUC after the erasure, apart from the probe.
    worst_channel: Option<Channel>,
    /// NDCG@10 on interactions that the model was not trained on, unless `in_sample`.
    ndcg_before: Option<f64>,
    ndcg_after: Option<f64>,
    /// `ndcg_after / ndcg_before`.
    ndcg_kept: Option<Estimate>,
    ndcg_kept_by_class: Vec<ClassCost>,

    /// The share of a user's top 10 that stays in it.
    top10_overlap: Option<f64>,
    /// The NDCG and recall figures rest on interactions that the model may have been trained on.
    in_sample: bool,
    impact: Impact,
    verdict: Verdict,
    verdict_reason: String,
    attackers: Vec<AttackerResult>,
    samples: Samples,
    /// For each null figure, why it could not be measured.
    unmeasured: BTreeMap<String, String>,
    warnings: Vec<String>,
}

impl From<audit::Audit> for Audit {
    fn from(audit: audit::Audit) -> Self {
        Self {
            attack_auc_before: audit.auc_before(Channel::Vectors),
            attack_auc_after: audit.auc_after(Channel::Vectors),
            list_auc_before: audit.auc_before(Channel::Lists),
            list_auc_after: audit.auc_after(Channel::Lists),
            long_list_auc_before: audit.auc_before(Channel::LongLists),
            long_list_auc_after: audit.auc_after(Channel::LongLists),
            probe_auc_before: audit.auc_before(Channel::Probe),
            probe_auc_after: audit.auc_after(Channel::Probe),
            folded_in_auc_before: audit.auc_before(Channel::FoldedIn),
            folded_in_auc_after: audit.auc_after(Channel::FoldedIn),
            repeated_auc_before: audit.auc_before(Channel::Repeated),
            repeated_auc_after: audit.auc_after(Channel::Repeated),
            worst_channel: audit.worst_channel().map(|(channel, _)| channel),
            unmeasured: unmeasured(&audit),
            ndcg_before: audit.ndcg_before,
            ndcg_after: audit.ndcg_after,
            ndcg_kept: audit.ndcg_kept,
            ndcg_kept_by_class: audit.ndcg_kept_by_class,

            top10_overlap: audit.top10_overlap,
            in_sample: audit.in_sample,
            impact: audit.impact,
            verdict: audit.verdict,
            verdict_reason: audit.verdict_reason,
            attackers: audit.attackers,
            samples: audit.samples,

            warnings: audit.warnings,
        }
    }
}

fn unmeasured(audit: &audit::Audit) -> BTreeMap<String, String> {
    let channels =
        Channel::VARIANTS.iter().filter_map(|&channel| Some((channel.figure(), audit.why_unmeasured(channel)?)));

    let gaps =
        channels.flat_map(|(figure, why)| ["before", "after"].map(|when| (format!("{figure}_{when}"), why.to_owned())));
    gaps.chain(audit.unmeasured.clone()).collect()
}
