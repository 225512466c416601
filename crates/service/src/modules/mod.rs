//! Which erasers are wanted, and the one loop that builds them.
//!
//! ```text
//! requests -> coverage -> the sets in use -> fit and audit what is missing -> publish
//! ```
//!
//! A request, a new module, a new model, a rollback and a rollout are each a [`Change`], which only alters what `plan` wants.
//! `build` fits and audits on the compute threads, from a `sample` of the users, and `reconcile` checks the result
//! and commits it all at once. `lineup` says which stored erasers are served, and `repeat_audits` audits what is served again later.

mod build;
mod lineup;
mod plan;
mod reconcile;
mod repeat_audits;
mod sample;

pub use build::diverged;
pub use lineup::Lineup;
pub use plan::{Change, Plan, check_same_model, missing_sets, module_for, room_for};
#[cfg(test)]
pub use reconcile::Reconciler;
pub use reconcile::reconcile;
pub use repeat_audits::{audit_in_force, has_unaudited_set};
pub use sample::Sample;
