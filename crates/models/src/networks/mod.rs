//! The recommenders as they train, one to a file, and the parts that they share.
//!
//! Each implements the trait in `network`, and `kinds` makes one by its name. A step gets a `batch`. Models of the order cut
//! it into `windows` for a sampled `softmax`, and most others learn from `pairs`.

mod batch;
mod dmf;
mod enmf;
mod graph;
mod kinds;
mod lightgcn;
mod mf;
mod multvae;
mod ncf;
mod network;
mod order;
mod pairs;
mod recency;
mod sasrec;
mod softmax;
mod sparse;
mod svd;
mod windows;

pub use batch::Sampler;
pub use kinds::new_network;
pub use network::{Checkpoint, Loss, Network};
pub use order::order_matters;
pub use recency::is_rich;
pub use svd::{COLUMN_POWER, Decomposition, SMOOTHING};
