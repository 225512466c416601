//! Erasers, the guard that follows them, and the one function that every served vector passes through.
//!
//! Fitting uses libtorch. What it leaves is frozen, needs no label, and is applied in plain Rust to
//! one vector at a time, so an answer never depends on a batch or a thread.

mod alignment;
mod cohort;
mod eraser;
mod exposure;
mod guard;
mod noise;
mod paper;
mod pau;
mod rate;
mod recipe;
mod residual;
mod stack;
mod targets;
#[cfg(test)]
mod tests;
mod tilt;
mod whitened;

pub use alignment::Alignment;
pub use cohort::{Base, Cohort, Cohorts, is_audit_user};
pub use eraser::Eraser;
pub use guard::Guard;
pub use recipe::{Choice, Method, Params, Recipe};
pub use stack::{Served, Stack};
