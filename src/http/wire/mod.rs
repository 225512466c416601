//! Between HTTP and Rust values: extractors, problem documents, and the JSON that clients see, also from `--json`.
//!
//! A type is here only if clients see it in another shape than the layers below have it. `openapi.yaml` pins them all.

pub mod answer;
mod audit;
pub mod bounded;
pub mod extract;
pub mod format;
mod item;
mod jobs;
mod lists;
mod models;
mod moment;
mod person;
pub mod problem;
mod records;
mod report;
mod settings;
pub mod sync_query;
mod vector;

pub use answer::BulkStored;
pub use audit::*;
pub use item::*;
pub use jobs::*;
pub use lists::*;
pub use models::*;
pub use moment::*;
pub use person::*;
pub use records::*;
pub use report::*;
pub use settings::*;
pub use vector::*;
