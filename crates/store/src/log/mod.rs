//! The event log, its hash chain, and the check of the records against it.
//!
//! `events` lists the log. At each commit, `chain` hashes the new events with the `seals` of their records. `verification`
//! works all of that out again, and adds the `cross_checks`.

pub mod chain;
mod cross_checks;
pub mod events;
pub mod seals;
pub mod verification;
