use std::sync::Arc;

use recuse_core::dataset::{Histories, Holdout, ItemKey, UserKey, UserVectors};
use recuse_core::error::{Code, Result};
use recuse_core::numeric::Weights;
use recuse_core::ranking::{Accuracy, Case, FoldIn, RankingContext, Scorer};
use recuse_core::training::TrainingReport;

use crate::history_encoder::HistoryEncoder;
use crate::items::ItemIndex;

/// A trained recommender. Each part can be used without the others.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    pub users: UserVectors,
    pub items: Arc<ItemIndex>,
    pub encoder: HistoryEncoder,
    /// The interactions that its accuracy is measured on.
    pub holdout: Holdout,
}

impl Model {
    /// Its encoder makes no vector yet.
    pub fn new(users: UserVectors, items: ItemIndex, holdout: Holdout) -> Self {
        Self { users, items: Arc::new(items), encoder: HistoryEncoder::default(), holdout }
    }

    /// Learns to make vectors from histories, except for the `barred` users.
    pub fn with_encoder(self, histories: &Histories, barred: &[UserKey]) -> Self {
        Self { encoder: HistoryEncoder::fit(&self.users, &self.items, histories, barred), ..self }
    }

    /// That of the user vectors.
    pub fn dim(&self) -> usize {
        self.users.dim()
    }

    pub fn ranking<'a>(&'a self, histories: &'a Histories) -> RankingContext<'a> {
        RankingContext { scorer: &*self.items, histories, holdout: &self.holdout, fold_in: Some(self) }
    }

    /// `known` is what the most-popular list is made from.
    pub fn test(&self, known: &Histories, cases: &[Case]) -> TrainingReport {
        TrainingReport {
            accuracy: Accuracy::of_vectors(&self.users, &*self.items, cases),
            most_popular: Accuracy::of_most_popular(known, cases),
            test_users: cases.len(),
            in_sample: self.holdout.in_sample,
            rounds: 0,
            seconds: 0.0,
        }
    }

    pub fn save(&self) -> Weights {
        let mut weights = Weights::default();
        weights.put("users", self.users.matrix().clone());
        self.items.save(&mut weights);
        self.encoder.save(&mut weights);
        weights.put_u32("holdout", self.holdout.pairs().flat_map(|(user, item)| [user.0, item.0]).collect());
        weights.put_flag("in_sample", self.holdout.in_sample);
        weights
    }

    /// Checks every part, and builds what serving will need.
    pub fn load(mut weights: Weights) -> Result<Self> {
        let users = UserVectors::new(weights.take("users", None, None)?);
        let items = ItemIndex::load(&mut weights, users.dim())?;
        if users.dim() == 0 || items.item_vectors().dim() == 0 {
            return Err(Code::Corrupt.because("the model's vectors are empty"));
        }
        items.index();

        let pairs = weights.take_u32("holdout")?;
        let pairs = pairs.as_chunks().0.iter().map(|&[user, item]| (UserKey(user), ItemKey(item)));
        let holdout = Holdout::new(pairs, weights.take_flag("in_sample")?);
        let encoder = HistoryEncoder::load(&mut weights, users.dim(), items.item_vectors().dim())?;
        Ok(Self { users, items: Arc::new(items), encoder, holdout })
    }
}

impl FoldIn for Model {
    fn fold_in(&self, history: &[ItemKey]) -> Option<Vec<f32>> {
        self.encoder.encode(&self.items, None, history)
    }
}
