//! Vectors with their ids, as tables and as arrays.
//!
//! `file` goes by a path's ending, and hands it to `table` or to `arrays`.

mod arrays;
mod file;
mod table;

pub use file::{Part, VectorFile, Vectors};
