//! The evidence as HTML pages.

mod audit;
mod markup;
mod report;
mod trials;

pub use trials::trials_page;
