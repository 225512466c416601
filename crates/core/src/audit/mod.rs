//! What an audit finds, and the limits that it is held to.

mod attackers;
mod findings;
mod limits;

pub use attackers::{Attacker, Channel};
pub use findings::{AttackMetrics, AttackerResult, Audit, ClassCost, Estimate, MIN_TARGETS, Samples, Verdict};
pub use limits::{DEFAULT_NDCG_KEPT, Limits, check_limits};
