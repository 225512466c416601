//! Several vectors for each user of a cohort.

use std::iter::zip;
use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;
use recuse_compute::MatrixExt;
use recuse_core::dataset::{Points, UserKey};
use recuse_core::erasure::{NoiseKey, Step};
use recuse_core::numeric::{Matrix, add_scaled};
use tch::Tensor;

/// Each user has `per_user` points in a row. They can take a hundred megabytes, so clones share them.
#[derive(Clone)]
pub struct Series {
    pub points: Arc<Points>,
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
        users.iter().find_map(|&user| points(user))?;
        let mut values = vec![0.0; users.len() * per_user * vectors.dim()];
        let fill = |(row, values): (usize, &mut [f32])| {
            let repeated = || Points::with_whole_histories(vectors.select(std::iter::repeat_n(row, per_user)));
            let found = points(users[row]).unwrap_or_else(repeated);
            values.copy_from_slice(found.vectors.values());
            found.spans
        };
        let spans = values.par_chunks_mut(per_user * vectors.dim()).enumerate().flat_map_iter(fill).collect();
        let vectors = Matrix::new(users.len() * per_user, vectors.dim(), values);
        Some(Self { points: Points { vectors, spans }.into(), per_user })
    }

    pub fn rows(&self) -> usize {
        self.points.vectors.rows()
    }

    /// Of the users at these places in the cohort, with at most `count` points of each, evenly spread.
    pub fn thinned(&self, users: &[usize], count: usize) -> Self {
        let per_user = count.min(self.per_user);
        if per_user == self.per_user && users.iter().copied().eq(0..self.rows() / per_user) {
            return self.clone();
        }
        let places = (1..=per_user).map(|point| point * self.per_user / per_user - 1).collect_vec();
        let rows = || users.iter().flat_map(|user| places.iter().map(move |place| user * self.per_user + place));
        let spans = rows().map(|row| self.points.spans[row].clone()).collect();
        Self { points: Points { vectors: self.points.vectors.select(rows()), spans }.into(), per_user }
    }

    /// With `steps` applied to each vector.
    pub fn after(&self, steps: &[Step]) -> Self {
        if steps.is_empty() {
            return self.clone();
        }
        self.mapped(self.points.vectors.dim(), |row| self.erased(row, steps))
    }

    fn erased(&self, row: usize, steps: &[Step]) -> Vec<f32> {
        let vector = self.points.vectors.row(row);
        Step::apply_all(steps, NoiseKey::folded_in(vector, None), vector)
    }

    /// For each user, the mean of their vectors after `steps`, and then the deviation.
    pub fn pooled(&self, steps: &[Step]) -> Matrix {
        let dim = self.points.vectors.dim();
        let pool = |user: usize| {
            let rows = user * self.per_user..(user + 1) * self.per_user;
            let vectors = Matrix::from_rows(dim, rows.map(|row| self.erased(row, steps))).tensor();
            let pooled = Tensor::cat(&[vectors.mean_dim(0, false, None), vectors.std_dim(0, false, false)], 0);
            Matrix::from_tensor(&pooled).into_values()
        };
        Matrix::from_rows(2 * dim, (0..self.rows() / self.per_user).into_par_iter().map(pool).collect::<Vec<_>>())
    }

    /// With `dim` other values in place of each row's vector.
    pub fn mapped(&self, dim: usize, values_of: impl Fn(usize) -> Vec<f32> + Sync) -> Self {
        let mut values = vec![0.0; self.rows() * dim];
        values.par_chunks_mut(dim).enumerate().for_each(|(row, values)| values.copy_from_slice(&values_of(row)));
        let points = Points { vectors: Matrix::new(self.rows(), dim, values), spans: self.points.spans.clone() };
        Self { points: points.into(), ..*self }
    }

    /// Each user's mean vector.
    pub fn means(&self) -> Tensor {
        let vectors = &self.points.vectors;
        let mut means = Matrix::zeros(self.rows() / self.per_user, vectors.dim());
        let share = (self.per_user as f32).recip();
        zip(0.., vectors.iter())
            .for_each(|(row, vector)| add_scaled(means.row_mut(row / self.per_user), share, vector));
        means.tensor()
    }

    /// Users x points x dimensions.
    pub fn by_user(&self) -> Tensor {
        self.points.vectors.tensor().view([-1, self.per_user as i64, self.points.vectors.dim() as i64])
    }
}
