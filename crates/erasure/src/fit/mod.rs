//! Fitting, one method to a file. What it leaves is frozen, and needs no libtorch.

mod alignment;
mod eraser;
mod exposure;
mod guard;
mod noise;
mod paper;
mod pau;
mod rate;
mod residual;
mod targets;
mod tilt;
mod whitened;

pub use alignment::Alignment;
pub use eraser::{fit_eraser, fit_eraser_seeded};
pub use guard::fit_guard;
#[cfg(test)]
pub use rate::rate;
