//! Unlearning requests: filed one by one, by a sync of objections, or by the profiling switch.
//!
//! Each change runs on the caller's task and takes one commit. A module that is missing is left to the worker.

mod doubts;
mod filing;
pub mod ledger;
mod need;
pub mod objections;
pub mod profiling;
mod readiness;
mod synced;

pub use filing::{Filed, MAX_LISTED_USERS, Submission, file, remove_user, withdraw};
pub(crate) use need::{Need, as_last_audited, need, replace_earlier_tries};
pub use readiness::Readiness;
