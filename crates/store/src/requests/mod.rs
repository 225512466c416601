//! Unlearning requests, and whom they cover.

pub mod coverage;
pub mod filing;
pub mod kept;
pub mod lifecycle;
pub mod objectors;
mod reasons;
pub mod removals;
pub mod sets;
