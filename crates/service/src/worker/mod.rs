//! Runs the queued jobs, one of each lane at a time, and queues those that fall due by themselves.

mod runner;
mod schedule;
#[cfg(test)]
mod tests;

pub use runner::Worker;
