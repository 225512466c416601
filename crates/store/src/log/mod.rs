//! The event log, its hash chain, and the check of the records against it.

pub mod chain;
mod cross_checks;
pub mod events;
pub mod seals;
pub mod verification;
