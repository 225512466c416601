//! Recommenders. Every one is user vectors, an item index and a history encoder.
//!
//! To add one, implement `Network` in a file under `networks`, and name it in `ModelKind` and in `new_network`.

mod comparison;
#[cfg(test)]
mod contract;
mod history_encoder;
mod items;
mod model;
mod networks;
mod privacy;
mod training;

pub use comparison::compare;
pub use items::{ItemIndex, ScoreFunction, Script};
pub use model::Model;
pub use privacy::{randomise, train_private};
pub use training::{AdversaryConfig, Trained, TrainingOptions, train};
