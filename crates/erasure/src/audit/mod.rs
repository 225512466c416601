//! Measures an erasure on users that its fit never saw: what attackers still learn, and what it costs.

mod attacks;
mod auditor;
mod bootstrap;
mod classifiers;
mod cost;
mod exposure;
mod features;
mod findings;
mod observation;
mod panel;
mod paper_attack;
mod perceptron;
mod regression;
mod statistics;
mod taught;
mod teacher;
mod timelines;
mod trees;
mod verdict;

pub use auditor::{Auditor, Baseline};
pub use paper_attack::paper_attack;
