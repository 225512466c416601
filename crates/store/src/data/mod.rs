//! Users, their histories and labels, and the items.

mod click_keys;
mod deferred_clicks;
pub mod deletions;
mod histories;
pub mod items;
pub mod labels;
pub mod merge;
pub mod popularity;
pub mod retention;
pub mod sign_ins;
pub mod stored_history;
mod user_vectors;
pub mod users;
