//! The page of `recuse audit`.

use itertools::Itertools;
use maud::{PreEscaped, html};
use recuse_core::audit::Channel;
use recuse_core::error::Result;
use recuse_experiments::{Chart, Marks, Sheet};
use serde_json::json;
use strum::VariantArray;

use super::audit::{HOW_TO_READ, audit};
use super::markup::{document, tag};
use crate::models::{Trial, Trials};

const BY_NDCG: Chart = Chart {
    name: "trade-off",
    panels: &[],
    series: &["sees"],
    x: ("ndcg_kept", "share of NDCG@10 kept"),
    y: &[("auc", "AUC of the strongest attacker")],
    marks: Marks::Lines,
};
const BY_CHANGE: Chart = Chart { x: ("vector_change", "change of the vectors, over their spread"), ..BY_NDCG };

pub fn trials_page(trials: &Trials) -> Result<String> {
    let plot = (trials.all.len() > 1).then(|| trade_off(&trials.all)).transpose()?;
    let body = html! {
        p { (HOW_TO_READ) }
        @for note in &trials.notes { p.quiet { (note) "." } }
        @if let Some(plot) = plot {
            h2 { "The trade-off" }
            p { "Each line joins the strengths " (trials.all.iter().filter_map(|trial| trial.config.params.strength).format(", ")) "." }
            (PreEscaped(plot))
        }
        @for trial in &trials.all {
            section {
                h2 { (trial.name()) " " (tag(trial.audit.verdict)) }
                p.quiet { (trial.config) ". It changes the vectors by " (format!("{:.2}", trial.vector_change)) " of their spread." }
                (audit(&trial.audit))
            }
        }
    };
    Ok(document(&format!("Audit of erasing {}", trials.attribute), body))
}

/// Plots attack AUC against cost, as SVG. The page embeds it unescaped, so it must hold no user-supplied text.
fn trade_off(trials: &[Trial]) -> Result<String> {
    let point = |(trial, &channel): (&Trial, &Channel)| {
        let cells = [
            ("sees", json!(channel.to_string().replace('_', " "))),
            ("auc", json!(trial.audit.auc_after(channel)?)),
            ("ndcg_kept", json!(trial.audit.ndcg_kept.map(|kept| kept.value))),
            ("vector_change", json!(trial.vector_change)),
        ];
        Some(cells.into())
    };
    let sheet = Sheet(trials.iter().cartesian_product(Channel::VARIANTS).filter_map(point).collect());
    let chart = if trials[0].audit.ndcg_kept.is_some() { BY_NDCG } else { BY_CHANGE };
    chart.svg(&sheet)
}
