//! What an audit finds, and the limits that it is held to.
//!
//! `findings` is the record that is stored, made of `attackers`, `estimate` and `exposure`, and `summary` puts it in words.
//! `terms` holds it against a request's `limits`. The attacks themselves are in the crate `erasure`.

mod attackers;
mod estimate;
mod exposure;
mod findings;
mod limits;
mod summary;
mod terms;

pub use attackers::{Attacker, Channel, LONG_LIST_LENGTH};
pub use estimate::Estimate;
pub use exposure::{Exposure, ExposureRow, ItemLabel, MIN_CLASS_USERS};
pub use findings::{AttackMetrics, AttackerResult, Audit, ClassCost, MIN_TARGETS, Samples, Verdict};
pub use limits::{DEFAULT_NDCG_KEPT, Limits};
pub use terms::Terms;
