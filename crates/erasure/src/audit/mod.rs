//! Measures an erasure on users that its fit never saw: what attackers still learn, and what it costs.

mod auditor;
mod classifiers;
mod cost;
mod findings;
mod panel;
mod paper_attack;
mod perceptron;
mod statistics;

pub use auditor::{Auditor, ndcg_kept};
pub use paper_attack::paper_attack;
