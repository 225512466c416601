//! Model versions, the modules and erasers that are fitted for them, and their weights.

pub mod audits;
mod blobs;
pub mod builds;
pub mod erasers;
pub mod modules;
pub mod versions;
