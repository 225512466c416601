//! Unlearning requests, and whom they cover.

pub mod coverage;
pub mod lifecycle;
pub mod removals;
