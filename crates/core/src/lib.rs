//! The vocabulary of the product, and all that answering a request computes. It needs no libtorch.
//!
//! A type's `serde` form here is the one that the database holds. If it has a schema, clients see that form too.

pub mod audit;
pub mod blob;
pub mod dataset;
pub mod erasure;
pub mod error;
pub mod index;
pub mod name;
pub mod numeric;
pub mod progress;
pub mod ranking;
pub mod rollout;
pub mod text;
pub mod time;
pub mod training;
