//! The event log, its hash chain, and the check of the records against it.

pub mod chain;
pub mod events;
mod seals;
pub mod verification;
