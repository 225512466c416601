//! The report as one HTML page that loads nothing and runs nothing. maud escapes every value.

use chrono::{DateTime, Utc};
use itertools::Itertools;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use recuse_core::audit::{Audit, Channel, Estimate};
use recuse_store::{ModuleRecord, Scope};

use super::combinations::InUse;
use super::evidence::Report;
use super::timeline::RequestHistory;

impl Report {
    pub fn page(&self) -> String {
        let title = match &self.user_id {
            Some(user) => format!("Erasure report for user {}", user.as_str()),
            None => "Erasure report".to_owned(),
        };
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                    title { (title) }
                    style { (PreEscaped(include_str!("page.css"))) }
                }
                body {
                    h1 { (title) }
                    p.quiet { "As of revision " (self.revision) ", " (time(self.generated_at)) ". Times are UTC." }
                    (self.sections())
                }
            }
        };
        page.into_string()
    }

    fn sections(&self) -> Markup {
        html! {
            h2 { "In force now" }
            @if self.combinations.is_empty() { p { "No attribute is erased." } } @else {
                p {
                    "Attackers try to guess the attribute of users whom the erasure was not fitted on. An AUC of 0.50 "
                    "is chance and 1.00 is certainty. Ranges are 95% intervals."
                }
            }
            @for held in self.requests.iter().filter(|one| one.popular_list.as_ref().is_some_and(|span| span.until.is_none())) {
                p.warning {
                    "Request " code { (held.request.id) } " has no module for " (held.request.spec.attribute)
                    ". Its users get the popular list unless another request erases that attribute for them."
                }
            }
            @for one in &self.combinations { (combination(one, self.user_id.is_some())) }
            h2 { "Requests" }
            (table(&["Request", "Asked", "Filed", "In force", "Ended"], self.requests.iter().map(request)))
            h2 { "Modules" }
            (table(&["Module", "Method", "Verdict", "AUC on vectors", "NDCG kept", "SHA-256"], self.modules.iter().map(module)))
            h2 { "Models" }
            (table(&["Model", "Kind", "Trained", "SHA-256"], self.models.iter().map(|model| html! {
                td { (model.version) @if model.active { " " (tag("active")) } }
                td {
                    (model.model) @if let Some(seed) = model.seed { ", seed " (seed) }
                    @if model.deleted_at.is_some() { ", deleted" }
                    @if let Some(privacy) = &model.privacy { br; small { "Trained with " (privacy.privacy.mechanism) ". " (privacy.guarantee) } }
                }
                td { (time(model.created_at)) }
                td { code { (model.checksum) } }
            })))
            h2 { "What erasure does not do" }
            ul { @for caveat in &self.caveats { li { (caveat) } } }
        }
    }
}

fn combination(one: &InUse, single_user: bool) -> Markup {
    let modules = one.modules.iter().map(|module| format!("{} (module {})", module.attribute, module.module_version));
    html! {
        h3 { (modules.format(" and ")) }
        @if !single_user { p.quiet { "Applies to " (reach(one.everyone, one.listed_users)) "." } }
        @if let Some(error) = &one.error { p.warning { "It could not be audited: " (error) } }
        @for (attribute, found) in &one.audits { section { h4 { (attribute) " " (tag(found.verdict)) } (audit(found)) } }
    }
}

fn reach(everyone: bool, listed_users: usize) -> String {
    let listed = format!("{listed_users} listed user{}", if listed_users == 1 { "" } else { "s" });
    match (everyone, listed_users) {
        (true, 0) => "everyone whom no request lists by id".into(),
        (true, _) => format!("{listed}, and to everyone whom no request lists by id"),
        (false, _) => listed,
    }
}

fn audit(audit: &Audit) -> Markup {
    let columns = ["Attacker", "Sees", "AUC before", "AUC after", "Balanced accuracy", "Easiest class after"];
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
            td { (change(Some(before.balanced_accuracy.value), Some(after.balanced_accuracy.value), 2)) }
            td { (after.worst_class) ": " (estimate(after.worst_class_auc)) }
        }
    });
    html! {
        p { "Verdict: " (audit.verdict_reason) "." }
        (table(&columns, attackers))
        p {
            "NDCG@10: " (change(audit.ndcg_before, audit.ndcg_after, 4))
            @if let Some(kept) = audit.ndcg_kept { ", a share of " (estimate(kept)) } ". "
            @for one in &audit.ndcg_kept_by_class {
                @if let Some(kept) = one.ndcg_kept { "For " (one.class) ": " (estimate(kept)) ". " }
            }
            (format!("For 100 seen items, {:.0} unseen ones are withheld as decoys. ", audit.decoys_per_seen_item * 100.0))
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

fn request(history: &RequestHistory) -> Markup {
    let request = &history.request;
    let spec = &history.request.spec;
    html! {
        td { (tag(request.status)) br; code { (request.id) } }
        td {
            strong { (spec.attribute) } ", for " @if request.scope == Scope::Everyone { "everyone" } @else { "listed users" }
            @if let Some(method) = spec.overrides.method { ", by " (method) }
            @if let Some(limit) = spec.limits.max_attack_auc { ", AUC at most " (limit) }
            @if let Some(limit) = spec.limits.max_list_auc { ", AUC on lists at most " (limit) }
            @if let Some(limit) = spec.limits.min_ndcg_kept { ", NDCG kept at least " (limit) }
            @if spec.until_active.is_some() { ", popular list until active" }
            @if let Some(reason) = &spec.reason { br; q { (reason) } }
        }
        td { (time(request.created_at)) br; small { "by " (request.requested_by.0) } }
        td {
            @if let Some(span) = &history.popular_list {
                div { (time(span.from)) br; small { "popular list" @if span.until.is_none() { ", still" } } }
            } @else if history.periods.is_empty() { "never" }
            @for period in &history.periods {
                div { (time(period.from)) br; small { "module " (period.module_version) ", model " (period.model_version) } }
            }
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

fn module(module: &ModuleRecord) -> Markup {
    html! {
        td { (module.version) ": " (module.attribute) br; small { "for model " (module.model_version) } }
        td { (module.config) }
        td { (tag(module.audit.verdict)) }
        td { (change(module.audit.auc_before(Channel::Vectors), module.audit.auc_after(Channel::Vectors), 2)) }
        td { @if let Some(kept) = module.audit.ndcg_kept { (estimate(kept)) } @else { "not measured" } }
        td { code { (module.checksum) } }
    }
}

fn table(columns: &[&str], rows: impl ExactSizeIterator<Item = Markup>) -> Markup {
    html! {
        @if rows.len() == 0 { p { "None." } } @else {
            div.scroll { table {
                thead { tr { @for column in columns { th scope="col" { (column) } } } }
                tbody { @for row in rows { tr { (row) } } }
            } }
        }
    }
}

fn tag(word: impl ToString) -> Markup {
    let word = word.to_string();
    html! { span class={ "tag " (word) } { (word.replace('_', " ")) } }
}

fn time(at: DateTime<Utc>) -> Markup {
    html! { time datetime=(at.to_rfc3339()) { (at.format("%F %T")) } }
}

fn estimate(figure: Estimate) -> Markup {
    html! { (format!("{:.2} ", figure.value)) small { (format!("({:.2}–{:.2})", figure.low, figure.high)) } }
}

fn change(before: Option<f64>, after: Option<f64>, digits: usize) -> String {
    before.zip(after).map_or("not measured".into(), |(before, after)| format!("{before:.digits$} → {after:.digits$}"))
}

#[cfg(test)]
mod tests {
    use super::reach;

    #[test]
    fn the_reach_of_a_combination_reads_as_a_sentence() {
        assert_eq!(reach(true, 0), "everyone whom no request lists by id");
        assert_eq!(reach(true, 2), "2 listed users, and to everyone whom no request lists by id");
        assert_eq!(reach(false, 1), "1 listed user");
    }
}
