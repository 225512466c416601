//! What is served: one immutable snapshot of the database for each revision.

mod catalogue;
mod coverage;
mod erasures;
mod export;
mod filters;
mod lists;
mod live;
mod resolve;
mod snapshot;

pub use catalogue::Catalogue;
pub use coverage::Coverage;
pub use erasures::{Erased, combination_of};
pub use export::Export;
pub use filters::{Filters, MAX_ITEMS};
pub use lists::{Embedding, ItemPage, ListSource, Recommendations};
pub use live::Live;
pub use resolve::Audience;
pub use snapshot::Snapshot;
