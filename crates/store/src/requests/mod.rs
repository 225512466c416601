//! Unlearning requests, and whom they cover.
//!
//! `filing` stores one, and `lifecycle` takes it through its statuses. `coverage` has its users, whom `removals` takes off and
//! `kept` adds. `sets` and `objectors` only read.

pub mod coverage;
pub mod filing;
pub mod kept;
pub mod lifecycle;
pub mod objectors;
mod reasons;
pub mod removals;
pub mod sets;
