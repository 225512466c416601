use serde::{Deserialize, Serialize};

use crate::ranking::Accuracy;

/// How a model did on withheld interactions: each user's last one, or for an imported model its holdout.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TrainingReport {
    /// Null if no user has enough interactions to withhold any.
    pub accuracy: Option<Accuracy>,
    /// The same for a list of the most popular items.
    pub most_popular: Option<Accuracy>,
    pub test_users: usize,
    /// The model may have been trained on the interactions that it was tested on, which flatters it.
    pub in_sample: bool,
    /// 0 for an imported model, as is `seconds`.
    pub rounds: usize,
    pub seconds: f64,
}
