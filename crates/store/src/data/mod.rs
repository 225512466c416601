//! People, their events and labels, the items, and all that is counted over them.
//!
//! An event comes by an import, straight into its id's log (`logs`), or as one of the `clicks`, which take no part in
//! the revisions. `links` says which ids are one person, and `people` reads a person whole: logs and clicks.
//!
//! Every change of a log goes through the `editor`, which keeps the `popularity` in step. A `tally` brings in what
//! happened without the lock on the data: the clicks, the merges, and changes of the settings.

mod click_keys;
pub mod clicks;
pub mod corrections;
pub mod deletions;
pub mod editor;
mod histories;
pub mod items;
pub mod labels;
pub mod links;
pub mod logs;
pub mod people;
pub mod placements;
pub mod popularity;
pub mod retention;
mod tally;
mod user_vectors;
pub mod users;
