//! Interactions, users and items: plain tables, and the folders of the public data sets.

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
