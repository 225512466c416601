//! Frozen erasers, the guard that follows them, and the settings that they are fitted with.
//!
//! They need no label, and are applied to one vector at a time, so an answer never depends on a batch or a thread.

mod config;
mod eraser;
mod guard;
mod noise;
mod residual;
mod stack;

pub use config::{Method, ModuleConfig, Overrides, Params};
pub use eraser::Eraser;
pub use guard::Guard;
pub use noise::Noise;
pub use residual::Residual;
pub use stack::Stack;
