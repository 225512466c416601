//! Model versions: trained here, or imported from files. Files can also be audited without a database.
//!
//! `versions` trains and activates them, and `retraining` says when that is due. `import` and `trials` both start from the
//! `assembly` of a model's files. Every new model learns the `catalogue_facts` before it is stored.

mod assembly;
mod catalogue_facts;
mod import;
mod known_ids;
mod retraining;
mod trials;
mod versions;

pub use assembly::{ImportedItems, ImportedModel, ImportedUsers, Matches};
pub use import::import;
pub use known_ids::Match;
pub use retraining::{Retraining, RetrainingState, failed_retrainings};
pub(crate) use retraining::{check_no_worse, delete_rejected, delete_superseded};
pub use trials::{AuditInput, Trial, Trials};
pub use versions::{activate, comparison, delete, train};
pub(crate) use versions::{fit, store_model};
