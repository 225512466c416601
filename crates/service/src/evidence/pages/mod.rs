//! The evidence as HTML pages.

mod audit;
mod exposure;
mod markup;
mod person;
mod report;
mod requests;
mod trials;

pub use trials::trials_page;
