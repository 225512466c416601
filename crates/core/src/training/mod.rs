//! How a model is asked for, and what its training reports.

mod config;
mod privacy;
mod report;

pub use config::{Dimensions, ModelConfig, ModelKind};
pub use privacy::{Epsilon, Mechanism, Privacy};
pub use report::TrainingReport;
