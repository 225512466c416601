//! Models that were trained elsewhere: from their files to a `Model`, and to an audit that needs no database.

mod assembly;
mod known_ids;
mod trials;

pub use assembly::{ImportedItems, ImportedModel, ImportedUsers, Matches};
pub use known_ids::{KnownIds, Match};
pub use trials::{AuditInput, Trial, Trials};
