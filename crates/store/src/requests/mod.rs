//! Unlearning requests, and whom they cover.

pub mod coverage;
pub mod filing;
pub mod lifecycle;
pub mod removals;
