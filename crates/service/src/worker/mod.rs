//! Runs the queued jobs, one of each lane at a time, and queues those that fall due by themselves.
//!
//! `runner` leases and runs them, and `schedule` queues them and does the housekeeping.

mod runner;
mod schedule;
#[cfg(test)]
mod tests;

pub use runner::Worker;
