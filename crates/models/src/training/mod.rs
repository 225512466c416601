//! The training loop that all models share, with early stopping and an optional adversary.

mod adversary;
mod choice;
mod run;
mod schedule;
mod validation;

pub use adversary::AdversaryConfig;
pub use choice::choose_model;
pub use run::{Trained, TrainingOptions, train};
