//! Exact top-K for dot products, without scoring most of the items.
//!
//! `exact` bounds every score with `kernel` (or `x86`), keeps the items that may be among the best in a `shortlist`, and
//! scores only those in full.

mod exact;
mod kernel;
mod shortlist;
#[cfg(target_arch = "x86_64")]
mod x86;

pub use exact::{Biases, ExactIndex};
