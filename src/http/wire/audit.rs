//! Audits, and the limits that they must meet.

use std::collections::BTreeMap;

use recuse_core::audit;
use serde::{Deserialize, Serialize};
use strum::VariantArray;
use utoipa::ToSchema;

use super::impact::Impact;

/// What attackers learn, and what users lose, on users whose vectors and labels the fit never saw.
/// An AUC of 0.5 is chance. A null figure has its reason in `unmeasured`.
#[derive(Serialize, ToSchema)]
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
    /// The channel with the highest AUC after the erasure.
    worst_channel: Option<Channel>,
    /// NDCG@10 on interactions that the model was not trained on, unless `in_sample`.
    ndcg_before: Option<f64>,
    ndcg_after: Option<f64>,
    /// `ndcg_after / ndcg_before`.
    ndcg_kept: Option<Estimate>,
    ndcg_kept_by_class: Vec<ClassCost>,
    /// The unseen items that are withheld, for each one that was seen. 0 for a module without decoys.
    decoys_per_seen_item: f64,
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
            attack_auc_before: audit.auc_before(audit::Channel::Vectors),
            attack_auc_after: audit.auc_after(audit::Channel::Vectors),
            list_auc_before: audit.auc_before(audit::Channel::Lists),
            list_auc_after: audit.auc_after(audit::Channel::Lists),
            long_list_auc_before: audit.auc_before(audit::Channel::LongLists),
            long_list_auc_after: audit.auc_after(audit::Channel::LongLists),
            probe_auc_before: audit.auc_before(audit::Channel::Probe),
            probe_auc_after: audit.auc_after(audit::Channel::Probe),
            folded_in_auc_before: audit.auc_before(audit::Channel::FoldedIn),
            folded_in_auc_after: audit.auc_after(audit::Channel::FoldedIn),
            repeated_auc_before: audit.auc_before(audit::Channel::Repeated),
            repeated_auc_after: audit.auc_after(audit::Channel::Repeated),
            worst_channel: audit.worst_channel().map(|(channel, _)| channel.into()),
            unmeasured: unmeasured(&audit),
            ndcg_before: audit.ndcg_before,
            ndcg_after: audit.ndcg_after,
            ndcg_kept: audit.ndcg_kept.map(Into::into),
            ndcg_kept_by_class: audit.ndcg_kept_by_class.into_iter().map(Into::into).collect(),
            decoys_per_seen_item: audit.decoys_per_seen_item,
            top10_overlap: audit.top10_overlap,
            in_sample: audit.in_sample,
            impact: audit.impact.into(),
            verdict: audit.verdict.into(),
            verdict_reason: audit.verdict_reason,
            attackers: audit.attackers.into_iter().map(Into::into).collect(),
            samples: audit.samples.into(),

            warnings: audit.warnings,
        }
    }
}

fn unmeasured(audit: &audit::Audit) -> BTreeMap<String, String> {
    let channels =
        audit::Channel::VARIANTS.iter().filter_map(|&channel| Some((channel.figure(), audit.why_unmeasured(channel)?)));

    let gaps =
        channels.flat_map(|(figure, why)| ["before", "after"].map(|when| (format!("{figure}_{when}"), why.to_owned())));
    gaps.chain(audit.unmeasured.clone()).collect()
}

/// What an erasure costs the members of one class.
#[derive(Serialize, ToSchema)]
pub struct ClassCost {
    class: String,
    /// Null where the model finds too few of their withheld items.
    ndcg_kept: Option<Estimate>,
}

impl From<audit::ClassCost> for ClassCost {
    fn from(cost: audit::ClassCost) -> Self {
        Self { class: cost.class, ndcg_kept: cost.ndcg_kept.map(Into::into) }
    }
}

wire_enum! {
    #[serde(rename_all = "snake_case")]
    pub enum Verdict for audit::Verdict {
        Reduced,
        NotReduced,
        Inconclusive,
    }
}

#[derive(Serialize, ToSchema)]
pub struct AttackerResult {
    name: Attacker,
    sees: Channel,
    before: AttackMetrics,
    after: AttackMetrics,
}

impl From<audit::AttackerResult> for AttackerResult {
    fn from(result: audit::AttackerResult) -> Self {
        Self {
            name: result.name.into(),
            sees: result.sees.into(),
            before: result.before.into(),
            after: result.after.into(),
        }
    }
}

/// How well one attacker did.
#[derive(Serialize, ToSchema)]
#[schema(as = Success)]
pub struct AttackMetrics {
    /// Each class against the rest, averaged. For a number or a date, how often two users are put in the right order.
    auc: Estimate,
    /// Chance is one over the number of classes.
    balanced_accuracy: Estimate,
    /// The class that is told from the rest most easily.
    worst_class: String,
    worst_class_auc: Estimate,
}

impl From<audit::AttackMetrics> for AttackMetrics {
    fn from(metrics: audit::AttackMetrics) -> Self {
        Self {
            auc: metrics.auc.into(),
            balanced_accuracy: metrics.balanced_accuracy.into(),
            worst_class: metrics.worst_class,
            worst_class_auc: metrics.worst_class_auc.into(),
        }
    }
}

#[derive(Serialize, ToSchema)]
pub struct Samples {
    classes: usize,
    fit_users: usize,
    fit_labels: usize,
    audit_users: usize,
    /// The audit users that the attackers were scored on.
    audit_labels: usize,
    /// The audit users that NDCG was measured on.
    ranked_users: usize,
}

impl From<audit::Samples> for Samples {
    fn from(samples: audit::Samples) -> Self {
        Self {
            classes: samples.classes,
            fit_users: samples.fit_users,
            fit_labels: samples.fit_labels,
            audit_users: samples.audit_users,
            audit_labels: samples.audit_labels,
            ranked_users: samples.ranked_users,
        }
    }
}

wire_enum! {
    #[serde(rename_all = "snake_case")]
    pub enum Attacker for audit::Attacker {
        Linear,
        Quadratic,
        Mlp,
        Kernel,
        UncoveredUsers,
        ModuleHolder,
        ListItems,
        ListProfile,
        ListScores,
        LongListItems,
        LongListProfile,
        ProbeItems,
        ProbeProfile,
        FoldedInLinear,
        FoldedInKernel,
        RepeatedLinear,
        RepeatedKernel,
    }
}

wire_enum! {
    #[serde(rename_all = "snake_case")]
    #[schema(as = Sees)]
    pub enum Channel for audit::Channel {
        Vectors,
        Lists,
        LongLists,
        Probe,
        FoldedIn,
        Repeated,
    }
}

/// A figure and its 95% interval, from resampling the users.
#[derive(Serialize, ToSchema)]
pub struct Estimate {
    value: f64,
    low: f64,
    high: f64,
}

impl From<audit::Estimate> for Estimate {
    fn from(estimate: audit::Estimate) -> Self {
        Self { value: estimate.value, low: estimate.low, high: estimate.high }
    }
}

/// What a module's audit must show. A limit that is set here also fails if it cannot be measured.
#[derive(Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Limits {
    /// The highest acceptable `attack_auc_after`. If the default strength misses it, a higher one is tried.
    #[schema(minimum = 0.5, maximum = 1)]
    #[serde(skip_serializing_if = "Option::is_none")]
    max_attack_auc: Option<f64>,
    /// The same for `list_auc_after` and `long_list_auc_after`.
    #[schema(minimum = 0.5, maximum = 1)]
    #[serde(skip_serializing_if = "Option::is_none")]
    max_list_auc: Option<f64>,
    /// The lowest acceptable `ndcg_kept`. If unset, a module that is clearly below 0.8 fails.
    #[schema(minimum = 0, maximum = 1)]
    #[serde(skip_serializing_if = "Option::is_none")]
    min_ndcg_kept: Option<f64>,
}

impl From<audit::Limits> for Limits {
    fn from(limits: audit::Limits) -> Self {
        Self {
            max_attack_auc: limits.max_attack_auc,
            max_list_auc: limits.max_list_auc,
            min_ndcg_kept: limits.min_ndcg_kept,
        }
    }
}

impl From<Limits> for audit::Limits {
    fn from(limits: Limits) -> Self {
        Self {
            max_attack_auc: limits.max_attack_auc,
            max_list_auc: limits.max_list_auc,
            min_ndcg_kept: limits.min_ndcg_kept,
        }
    }
}
