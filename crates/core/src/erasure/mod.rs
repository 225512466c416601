//! Frozen erasers, the guard that follows them, and the settings that they are fitted with.
//!
//! They need no label, and are applied to one vector at a time, so an answer never depends on a batch or a thread.

mod config;

mod erased;
mod eraser;
mod guard;
mod joint;
mod noise;
mod residual;
mod stack;

pub use config::{Method, ModuleConfig, Overrides, Params};

pub use erased::Erased;
pub use eraser::Eraser;
pub use guard::Guard;
pub use joint::Joint;
pub use noise::{Noise, NoiseKey};
pub use residual::Residual;
pub use stack::Stack;
