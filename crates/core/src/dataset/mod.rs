//! Who interacted with what, and who belongs to which class.
//!
//! A reader fills a `Dataset` (`records`) with `ids`, `feedback`, `attributes`, `properties` and `categories`. `counting` turns a
//! person's events into a `history`, and `histories` holds everyone's, from which `split` and `holdout` withhold some.
//! `classes` turns labels into what an eraser needs, and `vector_source` is how an eraser gets the users' vectors.

mod attributes;
mod audit_users;
mod categories;
mod census;
mod classes;
mod counting;
mod events;
mod feedback;
pub mod generated;
mod histories;
mod history;
mod holdout;
mod ids;
pub mod missing;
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
pub use categories::{category_key, category_keys};
pub use census::{Census, ClassCount};
pub use classes::Classes;
pub use counting::{CountedFeedback, Standing};
pub use events::{EventKey, EventName, EventRule, EventRules, ItemRules};
pub use feedback::{Click, Feedback, append, append_up_to};
pub use histories::{Histories, Timing};
pub use history::{History, Input, MAX_DISLIKES, Step};
pub use holdout::{Holdout, without};
pub use ids::{ItemId, ItemKey, Spellings, UserDigest, UserId, UserKey};
pub use objection::{Objection, Receipt};
pub use properties::{Properties, Property, PropertyChanges, PropertyName, PropertyType, Typing, Typings};
pub use records::{Dataset, Interaction, ItemDetails};
pub use split::{Split, Withheld};
pub use user_samples::{SampledVectors, UserSamples};
pub use user_vectors::UserVectors;
pub use vector_source::{Points, VectorSource};
