//! Matrices, frozen layers, seeded randomness and named weights, in plain Rust.
//!
//! A `layer` holds a `matrix`, and an `mlp` a few layers. All are saved by name in `weights`. The other files stand alone.

mod floats;
mod layer;
mod matrix;
mod mlp;
mod moments;
mod random;
mod statistics;
mod weights;

pub use floats::{UNUSABLE, first_unusable, pack_floats, unpack_floats};
pub use layer::Layer;
pub use matrix::{Matrix, add_scaled, dot, is_nonzero};
pub use mlp::{Activation, Mlp};
pub use moments::Moments;
pub use random::{Rng, mix};
pub use statistics::{mean, rounded};
pub use weights::{Array, Weights};
