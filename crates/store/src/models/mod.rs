//! Model versions, the modules and erasers that are fitted for them, and their weights.
//!
//! `versions` has the models, `modules` and `erasers` what is fitted for them, and `audits` the later audits. The weights of all
//! are `blobs`. `builds` has those that are still being made.

pub mod audits;
mod blobs;
pub mod builds;
pub mod erasers;
pub mod modules;
pub mod versions;
