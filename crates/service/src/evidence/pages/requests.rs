//! The table of requests.

use maud::{Markup, html};
use recuse_store::Scope;

use super::markup::{table, tag, time};
use crate::evidence::timeline::RequestHistory;

pub fn requests(all: &[RequestHistory]) -> Markup {
    table(&["Request", "Asked", "Filed", "In force", "Ended"], all.iter().map(request))
}

fn request(history: &RequestHistory) -> Markup {
    let request = &history.request;
    let spec = &history.request.spec;
    html! {
        td { @if history.user_removed.is_some() { (tag("taken_off")) } @else { (tag(request.status)) } br; code { (request.id) } }
        td {
            strong { @if spec.attribute.is_everything() { "no profiling" } @else { (spec.attribute) } } ", for " @if request.scope == Scope::Everyone { "everyone" } @else { "listed users" }
            @if let Some(method) = spec.overrides.method { ", by " (method) }
            @if let Some(limit) = spec.limits.max_attack_auc { ", AUC at most " (limit) }
            @if let Some(limit) = spec.limits.max_list_auc { ", AUC on lists at most " (limit) }
            @if let Some(limit) = spec.limits.min_ndcg_kept { ", NDCG kept at least " (limit) }
            @if spec.until_active.is_some() && !spec.attribute.is_everything() { ", popular list until active" }
            @if let Some(source) = &request.source { ", from " (source) }
            @if let Some(reference) = &history.receipt.reference { br; "reference " q { (reference) } }
            @if let Some(reason) = &spec.reason { br; q { (reason) } }
        }
        td {
            (time(request.created_at)) br; small { "by " (request.requested_by.0) }
            @if let Some(at) = history.receipt.received_at { br; small { "received " (time(at)) } }
        }
        td {
            @if let Some(span) = &history.popular_list {
                div { (time(span.from)) br; small { "popular list" @if span.until.is_none() { ", still" } } }
            } @else if history.periods.is_empty() { "never" }
            @for period in &history.periods {
                div { (time(period.from)) br; small { "module " (period.module_version) ", model " (period.model_version) } }
            }
            @if let Some(revision) = request.activated_revision { small { "from revision " (revision) } }
            @if let Some(error) = &request.error { p.warning { (error) } }
            @for warning in &history.warnings { p.warning { "Note: " (warning) "." } }
        }
        td {
            @if let Some(removal) = &history.user_removed {
                div { (time(removal.at)) br; small { "user taken off by " (removal.by.0) } }
            }
            @if let (Some(at), Some(by)) = (request.withdrawn_at, &request.withdrawn_by) {
                (time(at)) br; small { "withdrawn by " (by.0) }
            }
        }
    }
}
