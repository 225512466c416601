//! The item side of a model, and the ways to score a user against it.

mod crowding;
mod head;
mod item_index;
mod placement;
mod script;
mod support;

pub use head::{Head, HeadWeights};
pub use item_index::{Blend, ItemIndex, ItemVectors, ScoreFunction};
pub use placement::{ItemContent, Placement};
pub use script::Script;
pub use support::Support;
