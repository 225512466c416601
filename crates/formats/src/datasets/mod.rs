//! Interactions, users and items: plain tables, and the folders of the public data sets.
//!
//! `source` asks `folders` what a path holds, and calls the reader of each table (`interactions`, `users`, `items`) or of
//! the data set. All of them put their rows into the `intake`, which sets those of users aside in a `spool`.

mod amazon;
mod categories;
mod folders;
mod generated;
mod intake;
mod interactions;
mod items;
mod kuaisar;
mod lastfm;
mod movielens;
mod preview;
mod properties;
mod source;
mod spool;
mod users;

pub use generated::write_generated;
pub use intake::{Intake, Parts, Skipped};

pub use preview::Preview;
pub use source::{InteractionColumns, ItemColumns, Source, UserColumns};
