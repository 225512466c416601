//! Everything that changes the model, the modules, or whom they cover.
//!
//! - [`requests`] files and withdraws, also for [`objections`] and [`profiling`]. It runs on the caller's task and takes one commit.
//! - [`Worker`] runs queued jobs, one of each lane at a time.
//! - Whatever changes the model or the modules is a `Change`: `plan` reads what it needs, `build`
//!   computes aside on the compute threads, and `publish` checks and commits it all at once.

mod build;
mod combinations;
mod compute;
mod fit_module;
pub mod model_import;
pub mod models;
pub mod objections;
mod plan;
pub mod profiling;
mod publish;
mod queue;
pub mod requests;
mod sample;
mod settle;
#[cfg(test)]
mod tests;
mod worker;

pub use combinations::audit_combination;
pub use compute::on_compute_thread;
pub use queue::enqueue;
pub use worker::Worker;
