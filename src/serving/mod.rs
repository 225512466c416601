//! What is served: one immutable snapshot of the database for each revision.

mod catalogue;
mod coverage;
mod export;
mod filters;
mod lists;
mod live;
mod snapshot;

pub use catalogue::Catalogue;
pub use export::Export;
pub use filters::{Filters, MOST_ITEMS, Shown};
pub use lists::{Audience, Recommendations, SimilarItems};
pub use live::Live;
pub use snapshot::{Embedding, Erased, Snapshot};
