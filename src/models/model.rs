use std::sync::Arc;

use super::fold_in::FoldIn;
use super::scorer::{Rule, Scorer, is_known};
use crate::dataset::{Histories, Holdout, ItemKey, Split, UserKey};
use crate::erasure::Served;
use crate::error::{Code, Result};
use crate::numeric::{Matrix, Weights};
use crate::ranking::Top;

/// A trained recommender. Rows are keys, and a row of zeros is a user or item that it does not know.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    users: Matrix,
    scorer: Arc<Scorer>,
    holdout: Holdout,
    fold_in: Option<FoldIn>,
    /// The users who must not be folded in, in rising order.
    unfolded: Vec<u32>,
    /// Trained with differential privacy, which a vector made from a stored history would not have.
    private: bool,
}

/// What a network has learnt, before the rows that it never saw are cleared.
pub struct Frozen {
    pub users: Matrix,
    pub scorer: Scorer,
}

impl Frozen {
    pub fn new([users, items]: &[tch::Tensor; 2], rule: Rule) -> Self {
        Self { users: Matrix::from_tensor(users), scorer: Scorer::new(Matrix::from_tensor(items), rule) }
    }

    /// The rows that training never saw hold nothing but their random start.
    pub fn trained_on(mut self, split: &Split) -> Model {
        for (user, _) in split.train.iter().filter(|(_, items)| items.is_empty()) {
            self.users.row_mut(user.row()).fill(0.0);
        }
        Model::new(self.users, self.scorer.among(&split.train.item_counts()), split.holdout())
    }
}

impl Model {
    pub fn new(users: Matrix, scorer: Scorer, holdout: Holdout) -> Self {
        Self { users, scorer: Arc::new(scorer), holdout, fold_in: None, unfolded: Vec::new(), private: false }
    }

    /// A copy in which `users` have other vectors.
    pub fn with_users(&self, users: &[UserKey], vectors: &Matrix) -> Self {
        let mut copy = self.clone();
        for (user, vector) in users.iter().zip(vectors.iter()) {
            copy.users.row_mut(user.row()).copy_from_slice(vector);
        }
        copy
    }

    pub fn forgetting(mut self, users: impl Iterator<Item = UserKey>) -> Self {
        let rows = self.users.rows();
        users.filter(|user| user.row() < rows).for_each(|user| self.users.row_mut(user.row()).fill(0.0));
        self
    }

    /// Learns to fold in newcomers, except the users in `unfolded`.
    pub fn folding_in(self, histories: &Histories, unfolded: &[UserKey]) -> Self {
        let mut unfolded: Vec<u32> = unfolded.iter().map(|user| user.0).collect();
        unfolded.sort_unstable();
        Self { fold_in: FoldIn::fit(&self, histories), unfolded, ..self }
    }

    /// Marks a model that was trained on noisy data, and gives it true interactions to be tested on.
    pub fn into_private(self, holdout: Holdout) -> Self {
        Self { private: true, holdout, ..self }
    }

    pub fn width(&self) -> usize {
        self.users.width()
    }

    /// The vector before any erasure. It cannot be scored until a stack has made it a [`Served`].
    pub fn base_vector(&self, user: UserKey) -> Option<&[f32]> {
        (user.row() < self.users.rows()).then(|| self.users.row(user.row())).filter(|vector| is_known(vector))
    }

    /// A base vector from a history: a stored `user`'s, or one that the caller sent.
    pub fn folded_vector(&self, user: Option<UserKey>, history: &[ItemKey]) -> Option<Vec<f32>> {
        let barred = user.is_some_and(|user| self.private || self.unfolded.binary_search(&user.0).is_ok());
        self.fold_in.as_ref().filter(|_| !barred)?.vector(self, history)
    }

    pub fn users(&self) -> impl Iterator<Item = (UserKey, &[f32])> {
        (0..self.users.rows()).map(UserKey::at).filter_map(|user| Some((user, self.base_vector(user)?)))
    }

    pub fn scorer(&self) -> &Scorer {
        &self.scorer
    }

    pub fn item_vectors(&self) -> &Matrix {
        self.scorer.items()
    }

    /// The interactions that its accuracy is measured on.
    pub fn holdout(&self) -> &Holdout {
        &self.holdout
    }

    pub fn score(&self, users: &[Served], tops: &mut [Top]) {
        self.scorer.score(users, tops);
    }

    pub fn save(&self) -> Weights {
        let mut weights = Weights::default();
        weights.put("users", self.users.clone());
        self.scorer.save(&mut weights);
        weights.put_whole("holdout", self.holdout.pairs().flat_map(|(user, item)| [user.0, item.0]).collect());
        weights.put_flag("in_sample", self.holdout.in_sample);
        weights.put_flag("private", self.private);
        weights.put_whole("unfolded", self.unfolded.clone());
        self.fold_in.iter().for_each(|fold_in| fold_in.save(&mut weights));
        weights
    }

    /// Checks every part, and builds what serving will need.
    pub fn load(mut weights: Weights) -> Result<Self> {
        let users = weights.take("users", None, None)?;
        let scorer = Scorer::load(&mut weights, users.width())?;
        if users.width() == 0 || scorer.items().width() == 0 {
            return Err(Code::Corrupt.because("the model's vectors are empty"));
        }
        scorer.index();
        let pairs = weights.take_whole("holdout")?;
        let pairs = pairs.as_chunks().0.iter().map(|&[user, item]| (UserKey(user), ItemKey(item)));
        Ok(Self {
            holdout: Holdout::new(pairs, weights.take_flag("in_sample")?),
            fold_in: FoldIn::load(&mut weights, users.width(), scorer.items().width())?,
            unfolded: weights.take_whole("unfolded")?,
            private: weights.take_flag("private")?,
            scorer: Arc::new(scorer),
            users,
        })
    }
}
