//! Training on randomised feedback, as in "The Impact of Differential Privacy on Recommendation
//! Accuracy and Popularity Bias" (Müllner et al. 2024).
//!
//! `mechanism` randomises the histories once, and `training` lets a model see nothing else.

mod mechanism;
mod training;

pub use mechanism::randomise;
pub use training::train_private;
