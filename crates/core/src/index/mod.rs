//! Exact top-K for dot products, without scoring most of the items.

mod exact;
mod kernel;
mod shortlist;

pub use exact::ExactIndex;
