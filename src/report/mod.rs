//! The evidence for an auditor: what was asked, when it was in force, and how well it worked.

mod combinations;
mod evidence;
mod page;
mod timeline;

pub use combinations::InUse;
pub use evidence::Report;
pub use timeline::{Period, RequestHistory, Span};
