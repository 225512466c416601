//! Changes to the data while it is served, and the rules that they follow. Each is one transaction.

mod clicks;
mod import;
mod interactions;
mod items;
mod labels;
mod users;

pub use clicks::{Clicks, begin_edit};
pub use import::{ImportSummary, import};
pub use interactions::delete_interaction;
pub use items::{ItemChange, put_item};
pub use labels::{census_of, set_labels};
pub use users::{delete_user, forget_old_ids};
