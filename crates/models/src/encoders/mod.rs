//! The ways to make a user's vector from their history.
//!
//! `history_encoder` is the choice among them: `recency` with its `cues`, SASRec's `transformer`, or a `fold_in`.

mod cues;
mod fold_in;
mod history_encoder;
mod recency;
mod transformer;

pub use cues::{Cues, Vocabulary, as_if_sent_live};
pub use fold_in::FoldInEncoder;
pub use history_encoder::{HistoryEncoder, MAX_CONTEXT, MAX_LOOKBACK};
pub use recency::{DECAYS, MIN_WEIGHT, RecencyEncoder, SUMS, dislike_weights, fading_weights};
pub use transformer::{MAX_WINDOW, Transformer, layer_norm};
