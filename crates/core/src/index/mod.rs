//! Exact top-K for dot products, without scoring most of the items.

mod exact;
mod kernel;
mod shortlist;
#[cfg(target_arch = "x86_64")]
mod x86;

pub use exact::{Biases, ExactIndex};
