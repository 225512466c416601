//! Vectors with their ids, as tables and as arrays.

mod arrays;
mod file;
mod table;

pub use file::{Part, VectorFile, Vectors};
