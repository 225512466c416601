//! The ways to make a user's vector from their history.

mod fold_in;
mod history_encoder;
mod recency;
mod transformer;

pub use fold_in::FoldInEncoder;
pub use history_encoder::{HistoryEncoder, MAX_CONTEXT, MAX_LOOKBACK};
pub use recency::{DECAYS, RecencyEncoder};
pub use transformer::{MAX_WINDOW, Transformer, layer_norm};
