//! Changes to people, items, labels and events while they are served. Each is one transaction.
//!
//! `clicks` and `merges` only append, and never wait for an import. A `tally` later brings them into the counts, with the
//! `placing` of new items. All the rest holds the lock on the data.

mod clicks;
mod id_matching;
mod import;
mod items;
mod labels;
mod merges;
mod placeholders;
mod placing;
pub mod retention;
mod screening;
pub mod spelling;
mod tally;
mod typings;
mod users;

pub use clicks::{ClickCall, Clicks, KEY_RETENTION};
pub use import::{ImportMode, ImportSummary, import};
pub use items::{Edit, ItemChange, put_item, put_items};
pub use labels::{Labels, census_of, set_labels};
pub(crate) use merges::detach;
pub use merges::{MAX_IDS, merge_visitor, undo_merge};
pub use screening::LeftOut;
pub use tally::{IfBusy, Tallier, tally, tally_if_due};
pub use typings::DeclaredTypes;
pub use users::{correct_again, delete_again, delete_interaction, delete_user};
