//! The item side of a model, and the ways to score a user against it.
//!
//! `item_index` scores by a dot product, or by NCF's `head` or an imported `script`. `placement` gives a new item a vector,
//! and `crowding` and `support` keep items that little is known of from taking over a list.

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
