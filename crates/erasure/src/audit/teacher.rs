//! A classifier of the history, which teaches attackers.
//!
//! Its guess at a user is far less noisy than their label, so an attacker learns more from it. An outsider gets one
//! from any public data set. Here it learns from the fit users.

use itertools::Itertools;
use recuse_compute::{MatrixExt, floats, main_components};
use recuse_core::dataset::{Classes, ItemKey, UserKey};
use recuse_core::numeric::{Matrix, add_scaled};
use recuse_core::ranking::RankingContext;
use tch::Tensor;

use crate::cohort::Cohort;

/// It reads this many of the most popular items, and learns from this many users.
const MAX_ITEMS: usize = 20_000;
const MAX_USERS: usize = 20_000;
/// Of the ridge regression on histories of length 1. A logistic one with scikit-learn's C = 2 is about as smooth.
const PENALTY: f32 = 2.0;
const PASSES: usize = 8;
/// A list attacker knows each item by this many components of its vector, and this many of the teacher's weights.
const VECTOR_COMPONENTS: i64 = 64;
const WEIGHT_COMPONENTS: i64 = 8;

pub struct Teacher {
    /// By item key: its row below, if it is among the items that are read.
    rows: Vec<Option<u32>>,
    /// For each item, what it adds to each class's probability.
    weights: Matrix,
    priors: Vec<f32>,
    /// For each item, all that a list attacker knows of it.
    descriptions: Matrix,
}

impl Teacher {
    /// `None` if nobody has a history.
    pub fn fit(cohort: &Cohort, classes: &Classes, ranking: RankingContext) -> Option<Self> {
        let items = ranking.histories.most_popular(MAX_ITEMS);
        let users =
            cohort.users.iter().copied().filter(|&user| classes.of(user).is_some()).take(MAX_USERS).collect_vec();
        items.first().zip(users.first())?;
        let labels = classes.memberships(&users);
        let mut rows = vec![None; ranking.histories.items()];
        items.iter().zip(0..).for_each(|(item, row)| rows[item.row()] = Some(row));
        let mut teacher = Self {
            rows,
            weights: Matrix::zeros(items.len(), classes.count()),
            priors: Matrix::from_tensor(&labels.tensor().mean_dim(0, false, None)).into_values(),
            descriptions: Matrix::zeros(0, 0),
        };
        let bags = users.iter().map(|&user| teacher.bag(ranking.histories.of(user))).collect_vec();
        teacher.regress(&bags, &labels);
        Some(Self { descriptions: teacher.describe_items(&items, ranking), ..teacher })
    }

    fn bag(&self, items: &[ItemKey]) -> Vec<usize> {
        items.iter().filter_map(|item| *self.rows.get(item.row())?).map(|row| row as usize).collect()
    }

    /// Dual coordinate descent, which needs no step size and reads only a user's own items.
    fn regress(&mut self, bags: &[Vec<usize>], labels: &Matrix) {
        let mut duals = Matrix::zeros(labels.rows(), labels.dim());
        for (user, bag) in (0..PASSES).flat_map(|_| bags.iter().enumerate()) {
            let mut step = labels.row(user).to_vec();
            add_scaled(&mut step, -1.0, &self.guess(bag));
            add_scaled(&mut step, -PENALTY, duals.row(user));
            let rate = (1.0 + PENALTY).recip();
            add_scaled(duals.row_mut(user), rate, &step);
            bag.iter().for_each(|&row| add_scaled(self.weights.row_mut(row), rate / (bag.len() as f32).sqrt(), &step));
        }
    }

    fn guess(&self, bag: &[usize]) -> Vec<f32> {
        let mut guess = self.priors.clone();
        bag.iter().for_each(|&row| add_scaled(&mut guess, (bag.len() as f32).sqrt().recip(), self.weights.row(row)));
        guess
    }

    /// The weights, the item's vector, and its popularity. Items that the model lacks are never listed.
    fn describe_items(&self, items: &[ItemKey], ranking: RankingContext) -> Matrix {
        let vectors = ranking.scorer.item_vectors();
        let vectors = vectors.select(items.iter().map(|item| item.row().min(vectors.rows() - 1)));
        let counts = ranking.histories.item_counts();
        let popularity = floats(&items.iter().map(|item| (counts[item.row()] as f32).ln()).collect_vec()).unsqueeze(1);
        let weights = main_components(&self.weights.tensor(), WEIGHT_COMPONENTS.min(self.weights.dim() as i64 - 1));
        Matrix::from_tensor(&Tensor::cat(
            &[weights, main_components(&vectors.tensor(), VECTOR_COMPONENTS), popularity],
            1,
        ))
    }

    /// For each of `users`, a number for each class. They sum to 1, and may lie a little outside 0 to 1.
    pub fn guesses(&self, users: &[UserKey], ranking: RankingContext) -> Matrix {
        let guess = |&user: &UserKey| self.guess(&self.bag(ranking.histories.of(user)));
        Matrix::from_rows(self.priors.len(), users.iter().map(guess))
    }

    /// For each list, the sum of its items' descriptions.
    pub fn describe<'a>(&self, lists: impl Iterator<Item = &'a [ItemKey]>) -> Matrix {
        let sum = |list: &[ItemKey]| {
            let mut sum = vec![0.0; self.descriptions.dim()];
            self.bag(list).into_iter().for_each(|row| add_scaled(&mut sum, 1.0, self.descriptions.row(row)));
            sum
        };
        Matrix::from_rows(self.descriptions.dim(), lists.map(sum))
    }
}
