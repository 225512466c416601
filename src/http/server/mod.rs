//! What a replica does around its handlers: connections, admission and metrics.

pub mod access;
pub mod admission;
pub mod connections;
pub mod metrics;
pub mod observation;
pub mod state;
