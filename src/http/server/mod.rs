//! What a replica does around its handlers: connections, admission and metrics.
//!
//! A call comes in by `connections`, gets its id from `observation`, and passes `access` and `admission`. The handlers share the
//! `state`, and `metrics` counts what they did.

pub mod access;
pub mod admission;
pub mod connections;
pub mod metrics;
pub mod observation;
pub mod state;
