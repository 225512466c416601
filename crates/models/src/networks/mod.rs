//! The recommenders as they train, one to a file, and the parts that they share.

mod batch;
mod dmf;
mod elsa;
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
mod windows;

pub use batch::Sampler;
pub use kinds::new_network;
pub use network::{Loss, Network};
pub use order::order_matters;
