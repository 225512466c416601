//! Measures an erasure on users that its fit never saw: what attackers still learn, and what it costs.

mod attacks;
mod auditor;
mod bootstrap;
mod cost;
mod exposure;
mod features;
mod findings;
mod observation;
mod panel;
mod paper_attack;
mod series_attack;
mod statistics;
mod taught;
mod teacher;
mod timelines;
mod verdict;

pub use auditor::{Auditor, Stage};
pub use paper_attack::paper_attack;
#[cfg(test)]
pub use statistics::Predictions;
