//! Measures an erasure on users that its fit never saw: what attackers still learn, and what it costs.
//!
//! `auditor` runs it. It makes an `observation` of the audit users, and lets the `panel` of attackers loose on that; `timelines`
//! adds those who watch over time, whom the `teacher` has `taught`. `statistics` and `bootstrap` score them. `cost` and
//! `exposure` measure the lists, and `findings` joins all of it, with a `verdict`.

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
