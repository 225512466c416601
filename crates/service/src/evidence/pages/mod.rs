//! The evidence as HTML pages.
//!
//! `report`, `person` and `trials` are whole pages. They are made of `audit`, `exposure` and `requests`, in the frame of `markup`.

mod audit;
mod exposure;
mod markup;
mod person;
mod report;
mod requests;
mod trials;

pub use trials::trials_page;
