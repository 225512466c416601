//! Fitting, one method to a file. What it leaves is frozen, and needs no libtorch.

mod alignment;
mod fitter;
mod guard;
mod noise;
mod paper;
mod pau;
mod rate;
mod residual;
mod settings;
mod targets;
mod whitening;

pub use alignment::Alignment;
pub use fitter::{Concept, Fitter, Member};
#[cfg(test)]
pub use guard::fit_guard;
#[cfg(test)]
pub use rate::rate;
