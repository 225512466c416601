use std::borrow::Cow;
use std::sync::Arc;

use recuse_core::dataset::{Histories, History, Holdout, ItemKey, UserKey, UserSamples, UserVectors};
use recuse_core::error::{Code, Result};
use recuse_core::numeric::Weights;
use recuse_core::ranking::{
    Accuracy, BlendWeights, Case, FoldIn, LIST_LENGTH, RankingContext, Scorer, Visit, list_for,
};
use recuse_core::training::TrainingReport;

use crate::encoders::{FoldInEncoder, HistoryEncoder};
use crate::items::{ItemIndex, Placement, Support};

/// A trained recommender. Each part can be used without the others.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    /// Empty for a model that follows the history. A model from the database has only those that were read for it.
    pub users: UserVectors,
    /// Only fits and audits read them, and they are no part of the weights.
    pub samples: Option<UserSamples>,
    pub items: Arc<ItemIndex>,
    pub encoder: HistoryEncoder,
    /// The interactions that its accuracy is measured on.
    pub holdout: Holdout,
    /// The items without a vector that must not be folded in, in rising order.
    pub barred_items: Vec<ItemKey>,
    pub placement: Option<Placement>,
    /// `None` for a model of stored format 3 or earlier.
    pub support: Option<Support>,
    /// For each kind of visit that a blend was fitted for.
    pub blends: Vec<(Visit, BlendWeights)>,
    /// Only a model of stored format 3 has it: the window of its popular list, in the place of a blend for first visits.
    pub popular_days: Option<u32>,
}

impl Model {
    /// Its encoder makes no vector yet.
    pub fn new(users: UserVectors, items: ItemIndex, holdout: Holdout) -> Self {
        Self {
            users,
            samples: None,
            items: Arc::new(items),
            encoder: HistoryEncoder::default(),
            holdout,
            barred_items: Vec::new(),
            placement: None,
            support: None,
            blends: Vec::new(),
            popular_days: None,
        }
    }

    /// Learns to fold users in, except the `barred` ones. A model that follows the history has no need to.
    pub fn with_encoder(self, histories: &Histories, barred: &[UserKey]) -> Self {
        if self.follows_history() {
            return self;
        }
        Self {
            encoder: HistoryEncoder::FoldIn(FoldInEncoder::fit(&self.users, &self.items, histories, barred)),
            ..self
        }
    }

    pub fn follows_history(&self) -> bool {
        self.encoder.follows_history()
    }

    /// The user's row, or in a model that follows the history, the vector of `history`. Nobody is folded in.
    pub fn own_vector<'a>(&self, user: UserKey, history: impl Into<History<'a>>) -> Option<Cow<'_, [f32]>> {
        match self.users.get(user) {
            None if self.follows_history() => self.encoder.encode(&*self.items, Some(user), history).map(Cow::from),
            row => row.map(Cow::from),
        }
    }

    /// The one that a stored user would be served: their own, or else one that is folded in.
    pub fn any_vector(&self, user: UserKey, history: History) -> Option<Vec<f32>> {
        self.users.get(user).map(Vec::from).or_else(|| self.encoder.encode(&*self.items, Some(user), history))
    }

    pub fn blend_for(&self, visit: Visit) -> Option<BlendWeights> {
        self.blends.iter().find(|&&(kind, _)| kind == visit).map(|&(_, weights)| weights)
    }

    /// The best `k` items for a user who has `history`, for measurements.
    pub fn top_items<'a>(&self, user: UserKey, history: impl Into<History<'a>>, k: usize) -> Vec<ItemKey> {
        let history = history.into();
        list_for(self.own_vector(user, history).as_deref(), &*self.items, history.items, k)
    }

    /// Whether an item has no vector in the model, and may be given one.
    pub fn is_new(&self, item: ItemKey) -> bool {
        !self.items.knows(item) && self.barred_items.binary_search(&item).is_err()
    }

    /// Whether it was trained with differential privacy, so that no true history may go into a vector.
    pub fn is_private(&self) -> bool {
        matches!(&self.encoder, HistoryEncoder::FoldIn(encoder) if encoder.is_private())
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
            accuracy: Accuracy::of(cases, |user, history| {
                self.top_items(user, known.weighing(user, history), LIST_LENGTH)
            }),
            most_popular: Accuracy::of_most_popular(known, cases),
            test_users: cases.len(),
            in_sample: self.holdout.in_sample,
            rounds: 0,
            seconds: 0.0,
            interactions: None,
            choices: Vec::new(),
            visits: Vec::new(),
        }
    }

    pub fn save(&self) -> Weights {
        let mut weights = Weights::default();
        weights.put("users", self.users.matrix().clone());
        self.items.save(&mut weights);
        self.encoder.save(&mut weights);
        weights.put_u32("holdout", self.holdout.pairs().flat_map(|(user, item)| [user.0, item.0]).collect());
        weights.put_u32("barred_items", self.barred_items.iter().map(|item| item.0).collect());
        self.placement.iter().for_each(|placement| placement.save(&mut weights));
        self.support.iter().for_each(|support| support.save(&mut weights));
        weights.put_bytes("blends", serde_json::to_vec(&self.blends).expect("they are plain data"));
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
        let barred_items = weights.take_u32("barred_items")?.into_iter().map(ItemKey).collect();
        let placement = Placement::load(&mut weights, items.item_vectors().dim())?;
        let support = Support::load(&mut weights)?;
        let blends = weights.take_bytes("blends").map_or(Ok(Vec::new()), |bytes| serde_json::from_slice(&bytes));
        let blends = blends.map_err(|_| Code::Corrupt.because("the model's blends cannot be read"))?;
        let popular_days = weights.take_u32("popular_days").unwrap_or_default().pop();
        Ok(Self {
            users,
            samples: None,
            items: Arc::new(items),
            encoder,
            holdout,
            barred_items,
            placement,
            support,
            blends,
            popular_days,
        })
    }
}

impl FoldIn for Model {
    fn fold_in(&self, history: History) -> Option<Vec<f32>> {
        self.encoder.encode(&*self.items, None, history)
    }
}
