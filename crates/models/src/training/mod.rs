//! The training loop that all models share, with early stopping and an optional adversary.

mod adversary;
mod run;
mod schedule;
mod validation;

pub use adversary::AdversaryConfig;
pub use run::{Trained, TrainingOptions, train};
