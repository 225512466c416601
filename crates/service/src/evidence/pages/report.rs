//! The report as one HTML page.

use itertools::Itertools;
use maud::{Markup, html};
use recuse_core::audit::Channel;
use recuse_store::{AuditRecord, Event, EventKind, ModuleRecord};

use super::audit::{HOW_TO_READ, audit};
use super::markup::{change, document, estimate, table, tag, time};
use super::person::whereabouts;
use super::requests::requests;
use crate::evidence::report::Report;
use crate::evidence::sets::InUse;

impl Report {
    pub fn page(&self) -> String {
        let title = match &self.user {
            Some(user) => format!("Erasure report for user {}", user.user_id.as_str()),
            None => "Erasure report".to_owned(),
        };
        let body = html! {
            p.quiet { "As of revision " (self.revision) ", " (time(self.generated_at)) ". Times are UTC." }
            @if !self.inconsistencies.is_empty() {
                p.warning { strong { "The records have been changed past the service, so do not rely on this report." } " Run recuse verify." }
                ul { @for fault in &self.inconsistencies { li { (fault) } } }
            }
            @if let Some(user) = &self.user { (whereabouts(user)) }
            (self.sections())
        };
        document(&title, body)
    }

    fn sections(&self) -> Markup {
        html! {
            h2 { @if self.user.as_ref().is_none_or(|user| user.is_known) { "In force now" } @else { "What would apply if this id came" } }
            @if self.combinations.is_empty() { p { "No attribute is erased." } }
            @for held in self.requests.iter().filter(|one| one.popular_list.as_ref().is_some_and(|span| span.until.is_none())) {
                p.warning {
                    "Request " code { (held.request.id) }
                    @if held.request.spec.attribute.is_everything() { " switches profiling off. Its user gets the popular list." } @else {
                        " has no module for " (held.request.spec.attribute)
                        ". Its users get the popular list unless another request erases that attribute for them."
                    }
                }
            }
            @for one in &self.combinations { (combination(one, self.user.is_some())) }
            @if !self.combinations.is_empty() { p.quiet { (HOW_TO_READ) } }

            h2 { "Audits over time" }
            p { "Each module was audited when it was fitted. These are the newest of the later audits, each on the data of its day." }
            (table(&["Time", "Attribute", "Verdict", "Exposure gap", "AUC on vectors", "NDCG kept"], self.audits.iter().map(repeated_audit)))

            h2 { "Requests" }
            (requests(&self.requests))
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
            h2 { "Exports" }
            p { "An erasure reaches an index elsewhere with the first export at or after its revision. " "An export is logged before its files are written, so one that then failed is listed too." }
            (table(&["Time", "What", "Model", "Revision", "By"], self.exports.iter().map(export)))
            h2 { "The log" }
            p {
                "Its head is " code { (self.log_head) } ", and its chain holds from " (time(self.log_chained_since)) ". "
                "Keep this report outside the database: recuse verify --head then shows whether the log up to here has been rewritten."
            }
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

fn repeated_audit(AuditRecord { modules, attribute, audit, created_at, .. }: &AuditRecord) -> Markup {
    let exposure = audit.exposure.as_ref();
    html! {
        td { (time(*created_at)) }
        td { (attribute) br; small { "module " (modules.0.iter().format(" with ")) } }
        td { (tag(audit.verdict)) }
        td { (change(exposure.map(|gaps| gaps.gap_before.value), exposure.map(|gaps| gaps.gap_after.value), 2)) }
        td { (change(audit.auc_before(Channel::Vectors), audit.auc_after(Channel::Vectors), 2)) }
        td { @if let Some(kept) = audit.ndcg_kept { (estimate(kept)) } @else { "not measured" } }
    }
}

fn export(event: &Event) -> Markup {
    html! {
        td { (time(event.at)) }
        td { @if event.kind == EventKind::EraserExported { "erasers" } @else { "vectors" } }
        td { @if let Some(version) = event.subject.model_version { (version) } }
        td { (event.revision) }
        td { (event.actor.0) }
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
