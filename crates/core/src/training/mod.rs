//! How a model is asked for, and what its training reports.
//!
//! A `config`, which may ask for `privacy`, goes into a training, and a `report` comes out. Both are stored with the model.

mod config;
mod privacy;
mod report;

pub use config::{Dimensions, ModelConfig, ModelKind};
pub use privacy::{Epsilon, Mechanism, Privacy};
pub use report::TrainingReport;
