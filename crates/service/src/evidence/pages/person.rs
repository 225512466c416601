//! A disclosure as one HTML page, and the part of a report that is about one person.

use chrono::DateTime;
use itertools::Itertools;
use maud::{Markup, html};
use recuse_core::dataset::{AttributeName, EventName, Label};

use super::markup::{document, table, tag, time};
use super::requests::requests;
use crate::evidence::person::{Disclosure, Standing};
use crate::evidence::receipts::DeletionReceipt;

/// Says so if the user is not stored, and shows their other ids and their deletions.
pub fn whereabouts(user: &Standing) -> Markup {
    html! {
        @if !user.is_known && user.deletions.is_empty() {
            p.warning { strong { "There is no such user." } " Check the spelling of the id." }
        } @else if !user.is_known {
            p.warning { strong { "This user was deleted." } }
        }
        @if !user.other_ids.is_empty() {
            p { "Other ids of the same person: " (user.other_ids.iter().map(|id| id.as_str()).format(", ")) "." }
        }
        @if !user.deletions.is_empty() {
            h2 { "Deletions" }
            (table(&["Receipt", "Deleted", "Status"], user.deletions.iter().map(receipt)))
        }
    }
}

fn receipt(receipt: &DeletionReceipt) -> Markup {
    html! {
        td { code { (receipt.record.receipt) } }
        td { (time(receipt.record.at)) br; small { "by " (receipt.record.by.0) } }
        td {
            @if receipt.is_complete() { (tag("complete")) " No stored model rests on them." } @else {
                (tag("pending")) " "
                @if !receipt.models_holding.is_empty() { "Models that rest on them: " (receipt.models_holding.iter().format(", ")) ". " }
                (receipt.next_steps.join(" "))
            }
            @if let Some(until) = receipt.id_kept_until { br; small { "The id is kept until " (time(until)) ", so that an export can tell other systems to drop it." } }
        }
    }
}

impl Disclosure {
    pub fn page(&self) -> String {
        let Self { standing, .. } = self;
        let label = |(name, label): (&AttributeName, &Label)| html! { td { (name.as_str()) } td { (label.expose()) } };
        let interactions = self.interactions.iter().map(|(one, event, item)| {
            html! {
                td { (time(DateTime::from_timestamp_micros(one.time).unwrap_or_default())) }
                td { (item.title.as_deref().unwrap_or_default()) }
                td { (item.item_id.as_str()) }
                td { (event.as_ref().map_or("", EventName::as_str)) }
                td { @if let Some(rating) = one.rating { (rating) } }
                td { @if one.liked { "liked" } @else { "not liked" } }
            }
        });
        let body = html! {
            p.quiet { "As of " (time(self.generated_at)) ". Times are UTC." }
            (whereabouts(standing))
            h2 { "How your recommendations are made" }
            @if let Some(why) = &standing.popular_because {
                p { "You are shown the most popular items, the same for everyone, because " (why) "." }
            } @else {
                p {
                    "A model works them out from your interactions. It does not read your attributes, which serve only to "
                    "measure and to erase what the model tells of them. "
                    @if standing.erased.is_empty() { "No attribute is erased for you." } @else {
                        "Erased for you: " (standing.erased.iter().map(|one| &one.attribute).format(", ")) "."
                    }
                }
            }
            h2 { "Attributes" }
            (table(&["Attribute", "Value"], self.labels.iter().map(label)))
            h2 { "Requests that cover you" }
            (requests(&self.requests))
            h2 { "Interactions" }
            (table(&["Time", "Title", "Item", "Event", "Rating", "Counts as"], interactions))
            @if !self.vectors.is_empty() {
                h2 { "Stored vectors" }
                p { "A model keeps these numbers as a summary of your taste." }
                (table(&["Model", "Values"], self.vectors.iter().map(|(version, values)| html! {
                    td { (version) }
                    td { small { (values.iter().format(", ")) } }
                })))
            }
        };
        document(&format!("The data held about user {}", standing.user_id.as_str()), body)
    }
}
