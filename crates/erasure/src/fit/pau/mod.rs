//! The default eraser: a residual network that leaves a critic nothing to learn, at the least change in the rankings.
//!
//! `docs/erasure.md` gives the reasons and the figures.

mod cost;
mod critic;
mod examples;
mod leak;
mod moments;
mod network;
mod space;
mod training;

pub use examples::Examples;
pub use training::fit;
