//! The evidence for an auditor: what was asked, when it was in force, and how well it worked.

mod attributes;
mod audit_markup;
mod combinations;
mod evidence;
mod markup;
mod page;
mod timeline;
mod trials_page;
mod warnings;

pub use attributes::attributes;
pub use combinations::InUse;
pub use evidence::Report;
pub use timeline::{Period, RequestHistory, Span};
pub use trials_page::trials_page;
pub use warnings::Warnings;
