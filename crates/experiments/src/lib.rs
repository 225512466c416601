//! Studies that run on files, without a database.

mod chart;
mod experiment;
mod preprocessing;
pub mod privacy;
mod runner;
mod sheet;
pub mod unlearning;

pub use chart::{Chart, Marks};
pub use experiment::{Common, Experiment};
pub use sheet::{Sheet, text as sheet_text};
