//! From scores to lists, and how good lists are.

mod accuracy;
mod impact;
mod top;

pub use accuracy::{Accuracy, gain, test, test_most_popular, validate};
pub use impact::{overlap, popularity_lift};
pub use top::{Scored, most_popular, recommend};
