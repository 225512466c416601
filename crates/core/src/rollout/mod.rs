//! A rollout gives a share of the people something else than the rest, and compares what both then do.
//!
//! `assignment` says who is in which arm. `comparison` sums up the arms' events, one person at a time, and `interval`
//! turns two such sums into a lift whose interval holds however often it is looked at.

mod assignment;
mod comparison;
mod interval;

pub use assignment::{Assignment, Share, Treatment};
pub use comparison::{Comparison, EventResult, Findings, LiftAt, PeopleInArms};
