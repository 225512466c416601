//! Model versions, the modules that are fitted for them, and their weights.

pub mod audits;
mod blobs;
pub mod modules;
pub mod versions;
