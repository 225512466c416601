//! What the text of one cell means.

pub mod flags;
pub mod ids;
pub mod lists;
pub mod numbers;
pub mod properties;
pub mod vectors;
