//! The last candidate: a residual network that leaves a critic nothing to learn, at the least change in the rankings.
//!
//! `training` plays the game, on the rows of `examples` in the coordinates of `space`. Its loss is the `cost` plus the
//! `leak`, and the weight between those two is set by `steering`, so that the lists keep a given share of their accuracy.

mod cost;
mod critic;
mod examples;
mod layers;
mod leak;
mod moments;
mod settings;
mod space;
mod steering;
mod training;

pub use settings::Settings;
pub use training::Training;
