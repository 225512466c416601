//! What is served: one immutable snapshot of the database for each revision.

mod coverage;
mod live;
mod snapshot;

pub use live::Live;
pub use snapshot::{Embedding, Erased, Recommendations, Snapshot};
