//! Who interacted with what, and who belongs to which class.

mod attributes;
mod audit_users;
mod census;
mod classes;
mod counting;
mod events;
mod feedback;
pub mod generated;
mod histories;
mod holdout;
mod ids;
mod objection;
mod properties;
mod records;
mod split;
mod user_rows;
mod user_samples;
mod user_vectors;
mod vector_source;

pub use attributes::{Attribute, AttributeName, Bins, Label};
pub use audit_users::is_audit_user;
pub use census::{Census, ClassCount};
pub use classes::Classes;
pub use counting::{CountedFeedback, Standing};
pub use events::{EventKey, EventName, EventRule, EventRules, History, ItemRules};
pub use feedback::{Click, Feedback, append};
pub use histories::Histories;
pub use holdout::{Holdout, without};
pub use ids::{ItemId, ItemKey, Spellings, UserDigest, UserId, UserKey};
pub use objection::{Objection, Receipt};
pub use properties::{Properties, Property, PropertyChanges, PropertyName, category_key, category_keys};
pub use records::{Dataset, Interaction, ItemDetails};
pub use split::{Split, Withheld};
pub use user_samples::{SampledVectors, UserSamples};
pub use user_vectors::UserVectors;
pub use vector_source::{Points, VectorSource};
