//! The evidence as HTML pages.

mod audit;
mod exposure;
mod markup;
mod report;
mod trials;

pub use trials::trials_page;
