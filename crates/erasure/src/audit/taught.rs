//! Networks that learn the teacher's guess from many answers of each user.

use itertools::Itertools;
use recuse_compute::{MatrixExt, indices};
use recuse_core::numeric::Matrix;
use tch::Tensor;

use crate::classifiers::mlp;

const FOLDS: usize = 3;
/// A single answer is scored at this many of a user's points. More would add time, and no precision.
const SCORED_POINTS: i64 = 4;

/// Users' answers, each user with the same number of rows, and the teacher's guess for each user.
pub struct Lesson<'a> {
    pub answers: &'a Matrix,
    pub guesses: &'a Matrix,
}

/// Each class's score for every answer of every user.
pub struct Scores {
    scores: Matrix,
    users: usize,
}

impl Lesson<'_> {
    /// Users x points x columns, of the answers and of their targets.
    fn by_user(&self) -> [Tensor; 2] {
        let answers = self.answers.tensor().view([self.guesses.rows() as i64, -1, self.answers.dim() as i64]);
        let targets = self.guesses.tensor().clamp(0.0, 1.0).unsqueeze(1).expand([-1, answers.size()[1], -1], false);
        [answers, targets]
    }

    /// Learns from these users, and scores the `answers` of `users` others.
    pub fn apply_to(&self, answers: &Matrix, users: usize) -> Scores {
        let [inputs, targets] = self.by_user().map(|rows| rows.flatten(0, 1));
        Scores { scores: Matrix::from_tensor(&mlp(&inputs, &targets, &answers.tensor())), users }
    }

    /// Scores each user by a network that learnt from the other folds.
    pub fn cross_validate(&self) -> Scores {
        let users = self.guesses.rows();
        let all = self.by_user();
        let score_fold = |fold: usize| {
            let (test, train): (Vec<_>, Vec<_>) = (0..users).partition(|user| user * FOLDS / users == fold);
            let rows =
                |table: &Tensor, users: &[usize]| table.index_select(0, &indices(users.iter().copied())).flatten(0, 1);
            mlp(&rows(&all[0], &train), &rows(&all[1], &train), &rows(&all[0], &test))
        };
        Scores { scores: Matrix::from_tensor(&Tensor::cat(&(0..FOLDS).map(score_fold).collect_vec(), 0)), users }
    }
}

impl Scores {
    fn by_user(&self) -> Tensor {
        self.scores.tensor().view([self.users as i64, -1, self.scores.dim() as i64])
    }

    /// Two networks' log odds, summed. They err in different ways.
    pub fn with(&self, other: &Self) -> Self {
        Self { scores: Matrix::from_tensor(&(self.scores.tensor() + other.scores.tensor())), ..*self }
    }

    /// Several rows for each user, from all over their timeline.
    pub fn single(&self) -> Matrix {
        let by_user = self.by_user();
        let step = (by_user.size()[1] / SCORED_POINTS).max(1);
        Matrix::from_tensor(&by_user.slice(1, step / 2, None, step).flatten(0, 1))
    }

    /// For the answer to each user's whole history.
    pub fn last(&self) -> Matrix {
        Matrix::from_tensor(&self.by_user().select(1, -1))
    }

    pub fn pooled(&self) -> Matrix {
        Matrix::from_tensor(&self.by_user().mean_dim(1, false, None))
    }
}
