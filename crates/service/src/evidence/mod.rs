//! The evidence for an auditor: what was asked, when it was in force, and how well it worked.
//!
//! The `report` gathers each request's `timeline` and `warnings`, and the audits of the `sets` in use. `person` does the
//! same for one person, with their `receipts`. `pages` shows any of these as HTML.

mod attributes;
mod label_shortage;
mod newest_audits;
mod pages;
mod person;
mod receipts;
mod report;
mod sets;
mod timeline;
mod warnings;

pub use attributes::attributes;
pub use label_shortage::label_warnings;
pub use newest_audits::{NewestAudit, newest_audits};
pub use pages::trials_page;
pub use person::{Disclosure, Standing};
pub use receipts::{DeletionReceipt, delete_models_holding};
pub use report::Report;
pub use sets::InUse;
pub use timeline::{Period, RequestHistory, Span};
pub use warnings::Warnings;
