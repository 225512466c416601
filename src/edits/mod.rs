//! Changes to the data, the keys and the settings while it is served, and the rules that they follow. Each is one transaction.

mod access_keys;
mod clicks;
mod id_matching;
mod import;
mod interactions;
mod items;
mod labels;
mod settings;
mod users;

pub use access_keys::{KEY_PREFIX, create_key, revoke_key};
pub use clicks::{Clicks, begin_edit};
pub use import::{ImportMode, ImportSummary, import};
pub use interactions::delete_interaction;
pub use items::{ItemChange, put_item};
pub use labels::{census_of, set_labels};
pub use settings::put_settings;
pub use users::{delete_user, forget_old_ids};
