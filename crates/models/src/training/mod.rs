//! The training loop that all models share, with early stopping and an optional adversary.

mod adversary;
mod choice;
mod elsa;
mod for_service;
mod run;
mod schedule;
mod validation;

pub use adversary::AdversaryConfig;
pub use choice::choose_model;
pub use for_service::train_for_service;
pub use run::{Trained, TrainingOptions, train};
