//! Several vectors for each user of a cohort.

use itertools::Itertools;
use rayon::prelude::*;
use recuse_compute::MatrixExt;
use recuse_core::dataset::{Points, UserKey};
use recuse_core::erasure::NoiseKey;
use recuse_core::numeric::Matrix;
use tch::Tensor;

/// Each user has `per_user` points in a row.
#[derive(Clone)]
pub struct Series {
    pub points: Points,
    pub per_user: usize,
}

impl Series {
    /// A user who has no points repeats their row of `vectors`. `None` if nobody has any.
    pub fn gather(
        users: &[UserKey],
        vectors: &Matrix,
        per_user: usize,
        points: impl Fn(UserKey) -> Option<Points> + Sync,
    ) -> Option<Self> {
        let found: Vec<_> = users.par_iter().map(|&user| points(user)).collect();
        found.iter().flatten().next()?;
        let repeated = |row| Points::with_whole_histories(vectors.select(std::iter::repeat_n(row, per_user)));
        let all =
            found.into_iter().enumerate().map(|(row, points)| points.unwrap_or_else(|| repeated(row))).collect_vec();
        let points = Points {
            vectors: Matrix::from_rows(vectors.dim(), all.iter().flat_map(|points| points.vectors.iter())),
            spans: all.into_iter().flat_map(|points| points.spans).collect(),
        };
        Some(Self { points, per_user })
    }

    pub fn rows(&self) -> usize {
        self.points.vectors.rows()
    }

    /// Of the users at these places in the cohort.
    pub fn select(&self, users: &[usize]) -> Self {
        let rows = || users.iter().flat_map(|user| user * self.per_user..(user + 1) * self.per_user);
        let spans = rows().map(|row| self.points.spans[row].clone()).collect();
        Self { points: Points { vectors: self.points.vectors.select(rows()), spans }, ..*self }
    }

    /// With about `count` points for each user, evenly spread.
    pub fn thinned(&self, count: usize) -> Self {
        let step = (self.per_user / count).max(1);
        let rows = || (0..self.rows()).filter(|row| (row % self.per_user + 1).is_multiple_of(step));
        let spans = rows().map(|row| self.points.spans[row].clone()).collect();
        Self { points: Points { vectors: self.points.vectors.select(rows()), spans }, per_user: self.per_user / step }
    }

    /// With `erase` applied to each vector.
    pub fn erased(&self, erase: impl Fn(NoiseKey, &[f32]) -> Vec<f32> + Sync) -> Self {
        let vectors = &self.points.vectors;
        let erase_row = |row| erase(NoiseKey::folded_in(vectors.row(row), None), vectors.row(row));
        let erased: Vec<_> = (0..self.rows()).into_par_iter().map(erase_row).collect();
        let points = Points { vectors: Matrix::from_rows(vectors.dim(), erased), spans: self.points.spans.clone() };
        Self { points, ..*self }
    }

    /// Each user's mean vector.
    pub fn means(&self) -> Tensor {
        self.by_user().mean_dim(1, false, None)
    }

    /// Users x points x dimensions.
    pub fn by_user(&self) -> Tensor {
        self.points.vectors.tensor().view([-1, self.per_user as i64, self.points.vectors.dim() as i64])
    }
}
