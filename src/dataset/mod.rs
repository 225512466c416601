//! Who interacted with what, and who belongs to which class.

mod attributes;
mod batch;
mod classes;
pub mod generated;
mod histories;
mod holdout;
mod ids;
mod portions;
mod prepared;
mod split;

pub use attributes::{Attribute, AttributeName, Bins, Label};
pub use batch::{Batch, Interaction, ItemDetails};
pub use classes::{Census, Classes};
pub use histories::{Histories, merge};
pub use holdout::{Holdout, without};
pub use ids::{ItemId, ItemKey, UserDigest, UserId, UserKey};
pub use portions::Portions;
pub use prepared::{Preparation, Prepared};
pub use split::{Split, Withheld};
