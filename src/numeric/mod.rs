//! What all the mathematics stands on: matrices, seeded draws, trainable layers and the compute threads.
//!
//! A `Tensor` is not `Sync`, so it never leaves the function that trains with it. Whatever is
//! stored, shared or served is a [`Matrix`].

pub mod compute;
mod device;
mod figures;
pub mod headroom;
mod layers;
mod logistic;
mod matrix;
mod progress;
mod random;
mod sparse;
mod weights;

pub use device::{choose_device, device, floats, indices};
pub use figures::{mean, rounded};
pub use layers::{Dense, Layer, Parameters};
pub use logistic::{Logistic, Standardiser, ridge};
pub use matrix::{Matrix, dot};
pub use progress::Progress;
pub use random::{Draws, mix};
pub use sparse::Sparse;
pub use weights::{Array, Weights};
