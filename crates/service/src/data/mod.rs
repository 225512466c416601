//! Changes to users, items, labels and interactions while they are served. Each is one transaction.

mod clicks;
mod id_matching;
mod import;
mod items;
mod labels;
pub mod retention;
mod sign_in;
pub mod spelling;
mod users;

pub use clicks::{ClickCall, Clicks, KEY_RETENTION, begin_edit};
pub use import::{ImportMode, ImportSummary, import};
pub use items::{Edit, ItemChange, put_item, put_items};
pub use labels::{Labels, census_of, set_labels};
pub use sign_in::merge_visitor;
pub use users::{delete_by_digest, delete_interaction, delete_user};
