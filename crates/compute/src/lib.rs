//! libtorch, and the threads that it runs on.
//!
//! A `Tensor` is not `Sync`, so it never leaves the function that trains with it. Whatever is
//! stored, shared or served is a `Matrix`.

#[cfg(target_os = "linux")]
mod affinity;
mod device;
mod layers;
mod linalg;
mod table;
mod tensors;
pub mod threads;

pub use device::{choose_device, device};
pub use layers::{Dense, Parameters};
pub use linalg::{identity_like, main_components, ridge};
pub use table::Table;
pub use tensors::{MatrixExt, TensorRng, floats, indices, one_hot};
