//! Changes to the data while it is served, and the rules that they follow. Each is one transaction.

mod import;
mod interactions;
mod items;
mod labels;
mod users;

pub use import::{ImportSummary, import};
pub use interactions::{add_interactions, delete_interaction};
pub use items::{ItemChange, put_item};
pub use labels::{set_labels, take_census};
pub use users::{delete_user, forget_old_ids};
