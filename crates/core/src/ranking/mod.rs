//! From scores to lists, and how good lists are.
//!
//! A `scorer` fills a `top_k`. `trend` and `visit` say what is added to its scores, and `calibration` reorders the result.
//! `accuracy`, `popularity` and `impact` measure lists.

mod accuracy;
mod calibration;
mod impact;
mod popularity;
mod scorer;
mod top_k;
mod trend;
mod visit;

pub use accuracy::{Accuracy, Case, LIST_LENGTH, list_for, ndcg, recall};
pub use calibration::{CALIBRATION_POOL, Calibration, Strength};
pub use impact::{Impact, Outcome, Shift, overlap};
pub use popularity::Popularity;
pub use scorer::{FoldIn, RankingContext, Scorer};
pub use top_k::{AllItems, ItemFilter, ListSource, Scored, TopK, items_of};
pub use trend::{DailyUsers, Day, FadingCount, TrendFeatures, day_of};
pub use visit::{BlendWeights, Visit, VisitFit};
