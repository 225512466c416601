//! Unlearning requests: filed one by one, by a sync of objections, or by the profiling switch.
//!
//! Each change runs on the caller's task and takes one commit. An eraser that is missing is left to the worker.

mod doubts;
mod filing;
pub mod ledger;
pub mod objections;
pub mod profiling;
mod readiness;
mod start;
mod synced;

pub use filing::{Filed, MAX_LISTED_USERS, Submission, file, is_fitting_for, remove_user, withdraw};
pub use readiness::Readiness;
pub(crate) use start::{activate, replace_earlier_tries};
