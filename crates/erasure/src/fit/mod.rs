//! Fitting. `fitter` puts an eraser together from the steps that each method's file fits. What it leaves is frozen,
//! and needs no libtorch.

mod alignment;
mod fitter;
mod leace;
mod noise;
mod paper;
mod pau;
mod rate;
mod residual;
mod targets;
mod whitening;

pub use alignment::Alignment;
pub use fitter::{Fitted, Fitter, Member};
#[cfg(test)]
pub use rate::rate;
