//! Recommenders. Every one is user vectors, an item index and a history encoder.
//!
//! To add one, implement `Network` in a file under `networks`, and name it in `ModelKind` and in `new_network`.

mod comparison;
#[cfg(test)]
mod contract;
mod encoders;
mod items;
mod model;
mod model_vectors;
mod networks;
mod privacy;
mod training;
mod visits;

pub use comparison::{compare, loss_of_accuracy};
pub use encoders::MAX_LOOKBACK;
pub use items::{Blend, ItemContent, ItemIndex, ItemVectors, Placement, ScoreFunction, Script, Support};
pub use model::Model;
pub use model_vectors::ModelVectors;
pub use privacy::{randomise, train_private};
pub use training::{AdversaryConfig, Trained, TrainingOptions, choose_model, train, train_for_service};
pub use visits::fit_first_visits;
