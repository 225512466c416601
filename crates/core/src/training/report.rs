use serde::{Deserialize, Serialize};

use crate::ranking::{Accuracy, VisitFit};

/// How a model did on withheld interactions: each audit user's last one, or for an imported model its holdout.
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
    /// How many liked items of all users it was trained on. Null for an imported or a private model, and for one of
    /// an earlier release.
    #[serde(default)]
    pub interactions: Option<usize>,
    /// What the service chose by itself, and why, as sentences.
    #[serde(default)]
    pub choices: Vec<String>,
    /// The blend for each kind of visit that has one.
    #[serde(default)]
    pub visits: Vec<VisitFit>,
}

/// A weak model may lose to the popular list. Under this share of its NDCG, a mistake is likelier.
const MIN_SHARE_OF_POPULAR: f64 = 0.5;
/// If the popular list finds fewer withheld items, a sound model may find none by chance.
const MIN_POPULAR_HITS: f64 = 5.0;

impl TrainingReport {
    /// Says so if the model scores so far under the popular list that it was probably put together wrongly.
    pub fn shortfall(&self) -> Option<String> {
        let own = self.accuracy?.ndcg_at_10;
        let popular = self.most_popular?;
        let is_telling = (popular.hr_at_10 * self.test_users as f64).round() >= MIN_POPULAR_HITS;
        (is_telling && own < MIN_SHARE_OF_POPULAR * popular.ndcg_at_10).then(|| {
            format!(
                "it scores far under the popular list, with an NDCG@10 of {own:.4} against {:.4}",
                popular.ndcg_at_10
            )
        })
    }

    /// What whoever serves the model should know.
    pub fn warning(&self) -> Option<String> {
        let own = self.accuracy?.ndcg_at_10;
        let popular = self.most_popular?.ndcg_at_10;
        (own < popular).then(|| {
            format!(
                "the model loses to the popular list: its NDCG@10 is {own:.4} against {popular:.4}, on {} users",
                self.test_users
            )
        })
    }
}
