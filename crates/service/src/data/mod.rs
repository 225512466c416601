//! Changes to users, items, labels and interactions while they are served. Each is one transaction.

mod clicks;
mod id_matching;
mod import;
mod items;
mod labels;
pub mod retention;
pub mod spelling;
mod users;

pub use clicks::{Clicks, begin_edit};
pub use import::{ImportMode, ImportSummary, import};
pub use items::{Edit, ItemChange, put_item};
pub use labels::{census_of, set_labels};
pub use users::{ID_RETENTION, delete_by_digest, delete_interaction, delete_user, forget_old_ids};
