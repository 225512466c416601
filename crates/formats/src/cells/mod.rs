//! What the text of one cell means.
//!
//! Each file reads one kind of value, and knows nothing of rows or files. `properties` builds on `flags`, `lists` and `numbers`.

pub mod flags;
pub mod ids;
pub mod lists;
pub mod numbers;
pub mod properties;
pub mod vectors;
