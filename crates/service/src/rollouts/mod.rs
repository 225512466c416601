//! Rollouts: a share of the people gets another model, or one more erased attribute.
//!
//! `lifecycle` opens and ends one, and queues the job that has `modules` fit its erasers. `serving` then answers the treated
//! people from a second snapshot. `results` compares the arms' events.

mod lifecycle;
mod results;

pub(crate) use lifecycle::queue_missing_erasers;
pub use lifecycle::{end, obstacle, open};
pub(crate) use results::store_final_findings;
pub use results::{findings, summary};
