//! The training loop that all models share, with early stopping and an optional adversary.
//!
//! `for_service` is the way in, after `choice` has settled the model. `run` takes the steps by its `schedule`, which follows
//! the `validation`. `elsa` takes no steps, and is solved for.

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
