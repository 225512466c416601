//! From scores to lists, and how good lists are.

mod accuracy;
mod calibration;
mod comparison;
mod impact;
mod popularity;
mod top;

pub use accuracy::{Accuracy, Case, list, ndcg, recall, test, test_most_popular, validate};
pub use calibration::{CALIBRATION_POOL, Calibration, Strength};
pub use comparison::compare;
pub use impact::{Impact, Outcome, overlap};
pub use popularity::Popularity;
pub use top::{Everything, Scored, Shelf, Top, items_of, recommend};
