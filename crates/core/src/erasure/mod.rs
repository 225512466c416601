//! Frozen erasers, and the settings that they are fitted with.
//!
//! An [`Eraser`] is a sequence of [`Step`]s. They need no label, and are applied to one vector at a time, so an answer
//! never depends on a batch or a thread.

mod config;
mod erased;
mod eraser;
mod noise;
mod projection;
mod residual;
mod step;

pub use config::{Candidate, Method, ModuleConfig, Overrides, Params};
pub use erased::Erased;
pub use eraser::Eraser;
pub use noise::{Noise, NoiseKey};
pub use projection::Projection;
pub use residual::Residual;
pub use step::Step;
