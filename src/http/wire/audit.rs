//! An audit, with each channel's strongest attacker as a field.

use std::collections::BTreeMap;

use recuse_core::audit::{self, AttackerResult, Channel, ClassCost, Estimate, Exposure, Samples, Verdict};
use recuse_core::ranking::Impact;
use serde::Serialize;
use strum::VariantArray;

/// What attackers learn, and what users lose, on users whose vectors and labels the fit never saw.
/// An AUC of 0.5 is chance. A null figure has its reason in `unmeasured`.
#[derive(Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Audit {
    /// Three sentences: what changed in what people are shown, what an attacker can still tell, and what it cost.
    summary: Vec<String>,
    /// The share of top-10 places that would have to move for a class to see the same items as the rest.
    exposure_gap_before: Option<f64>,
    exposure_gap_after: Option<f64>,
    /// The same with shuffled labels.
    exposure_gap_by_chance: Option<f64>,
    exposure: Option<Exposure>,
    /// The strongest attacker on vectors, without the erasure.
    attack_auc_before: Option<f64>,
    /// The strongest attacker on vectors, with the erasure.
    attack_auc_after: Option<f64>,
    /// What the strongest attacker on shuffled labels exceeds once in a hundred times.
    attack_auc_by_chance: Option<f64>,
    /// The strongest attacker who sees only top-10 lists and their scores, without the erasure.
    list_auc_before: Option<f64>,
    list_auc_after: Option<f64>,
    list_auc_by_chance: Option<f64>,
    /// The same for top-100 lists.
    long_list_auc_before: Option<f64>,
    long_list_auc_after: Option<f64>,
    long_list_auc_by_chance: Option<f64>,
    /// The same for the gaps in the whole catalogue: what a key that sees the history can learn. No erasure changes it.
    probe_auc_before: Option<f64>,
    probe_auc_after: Option<f64>,
    probe_auc_by_chance: Option<f64>,
    /// The same for vectors that are made from a history, as for a new user or a session.
    folded_in_auc_before: Option<f64>,
    folded_in_auc_after: Option<f64>,
    folded_in_auc_by_chance: Option<f64>,
    /// The same for 16 vectors of one user at different times.
    repeated_auc_before: Option<f64>,
    repeated_auc_after: Option<f64>,
    repeated_auc_by_chance: Option<f64>,
    /// The same for 16 top 10s of one user.
    repeated_list_auc_before: Option<f64>,
    repeated_list_auc_after: Option<f64>,
    repeated_list_auc_by_chance: Option<f64>,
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
        let by_chance = |channel| audit.by_chance.get(&channel).copied();
        let exposure = audit.exposure.as_ref();
        Self {
            summary: audit.summary().into(),
            exposure_gap_before: exposure.map(|exposure| exposure.gap_before.value),
            exposure_gap_after: exposure.map(|exposure| exposure.gap_after.value),
            exposure_gap_by_chance: exposure.map(|exposure| exposure.gap_by_chance),
            attack_auc_before: audit.auc_before(Channel::Vectors),
            attack_auc_after: audit.auc_after(Channel::Vectors),
            attack_auc_by_chance: by_chance(Channel::Vectors),
            list_auc_before: audit.auc_before(Channel::Lists),
            list_auc_after: audit.auc_after(Channel::Lists),
            list_auc_by_chance: by_chance(Channel::Lists),
            long_list_auc_before: audit.auc_before(Channel::LongLists),
            long_list_auc_after: audit.auc_after(Channel::LongLists),
            long_list_auc_by_chance: by_chance(Channel::LongLists),
            probe_auc_before: audit.auc_before(Channel::Probe),
            probe_auc_after: audit.auc_after(Channel::Probe),
            probe_auc_by_chance: by_chance(Channel::Probe),
            folded_in_auc_before: audit.auc_before(Channel::FoldedIn),
            folded_in_auc_after: audit.auc_after(Channel::FoldedIn),
            folded_in_auc_by_chance: by_chance(Channel::FoldedIn),
            repeated_auc_before: audit.auc_before(Channel::Repeated),
            repeated_auc_after: audit.auc_after(Channel::Repeated),
            repeated_auc_by_chance: by_chance(Channel::Repeated),
            repeated_list_auc_before: audit.auc_before(Channel::RepeatedLists),
            repeated_list_auc_after: audit.auc_after(Channel::RepeatedLists),
            repeated_list_auc_by_chance: by_chance(Channel::RepeatedLists),
            worst_channel: audit.worst_channel().map(|(channel, _)| channel),
            unmeasured: unmeasured(&audit),
            exposure: audit.exposure,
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
