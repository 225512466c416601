//! Networks that learn the teacher's guess from many answers of each user.

use itertools::Itertools;
use recuse_compute::MatrixExt;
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
    /// Some users' `guesses`, once for each of their answers.
    fn targets(&self, guesses: &Matrix) -> Tensor {
        let points = self.answers.rows() / self.guesses.rows();
        guesses.tensor().clamp(0.0, 1.0).repeat_interleave_self_int(points as i64, 0, None)
    }

    /// Learns from these users, and scores the `answers` of `users` others.
    pub fn apply_to(&self, answers: &Matrix, users: usize) -> Scores {
        let scores = mlp(&self.answers.tensor(), &self.targets(self.guesses), &answers.tensor());
        Scores { scores: Matrix::from_tensor(&scores), users }
    }

    /// Scores each user by a network that learnt from the other folds.
    pub fn cross_validate(&self) -> Scores {
        let users = self.guesses.rows();
        let points = self.answers.rows() / users;
        let answers_of = |users: &[usize]| {
            self.answers.select(users.iter().flat_map(|user| user * points..(user + 1) * points)).tensor()
        };
        let score_fold = |fold: usize| {
            let (test, train): (Vec<_>, Vec<_>) = (0..users).partition(|user| user * FOLDS / users == fold);
            mlp(&answers_of(&train), &self.targets(&self.guesses.select(train.iter().copied())), &answers_of(&test))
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
