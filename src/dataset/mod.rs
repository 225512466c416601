//! Who interacted with what, and who belongs to which class.

mod attributes;
mod batch;
mod classes;
pub mod generated;
mod histories;
mod ids;
mod prepared;
mod split;

pub use attributes::{Attribute, AttributeName, Bins, Label};
pub use batch::{Batch, Interaction, ItemDetails};
pub use classes::{Census, Classes};
pub use histories::{Histories, merge};
pub use ids::{ItemId, ItemKey, UserId, UserKey};
pub use prepared::Prepared;
pub use split::{Split, Withheld};
