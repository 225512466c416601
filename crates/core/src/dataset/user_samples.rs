//! More vectors of a model's users, such as those of earlier days, for fits and audits.

use itertools::Itertools;

use super::ids::UserKey;
use super::user_vectors::UserVectors;
use super::vector_source::{Points, VectorSource};
use crate::numeric::Matrix;

#[derive(Clone, Debug, PartialEq)]
pub struct UserSamples {
    /// In rising order, each user as often as they have samples.
    users: Vec<UserKey>,
    vectors: Matrix,
}

impl UserSamples {
    /// `None` for no samples.
    pub fn new<'a>(dim: usize, samples: impl IntoIterator<Item = (UserKey, &'a [f32])>) -> Option<Self> {
        let (users, vectors): (Vec<_>, Vec<_>) = samples.into_iter().sorted_by_key(|&(user, _)| user).unzip();
        (!users.is_empty()).then(|| Self { users, vectors: Matrix::from_rows(dim, vectors) })
    }

    pub fn count(&self) -> usize {
        self.users.len()
    }

    pub fn of(&self, user: UserKey) -> impl Iterator<Item = &[f32]> {
        let rows =
            self.users.partition_point(|&other| other < user)..self.users.partition_point(|&other| other <= user);
        rows.map(|row| self.vectors.row(row))
    }

    /// `count` vectors, spread evenly over the user's samples and `present`, which is the last. Too few are repeated.
    pub fn spread(&self, user: UserKey, present: &[f32], count: usize) -> Matrix {
        let own = self.of(user).chain([present]).collect_vec();
        Matrix::from_rows(present.len(), (1..=count).map(|part| own[(own.len() * part).div_ceil(count) - 1]))
    }
}

/// A table of vectors, with the samples of its users if there are any.
pub struct SampledVectors {
    pub present: UserVectors,
    pub samples: Option<UserSamples>,
}

impl VectorSource for SampledVectors {
    fn dim(&self) -> usize {
        self.present.dim()
    }

    fn users(&self) -> Vec<UserKey> {
        self.present.users()
    }

    fn vector(&self, user: UserKey) -> Option<Vec<f32>> {
        self.present.vector(user)
    }

    fn moves(&self) -> bool {
        self.samples.is_some()
    }

    fn timeline(&self, user: UserKey, count: usize) -> Option<Points> {
        Some(Points::with_whole_histories(self.samples.as_ref()?.spread(user, self.present.get(user)?, count)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn samples_are_spread_evenly_and_end_with_the_present_vector() {
        let given = [(2, [1.0]), (1, [7.0]), (2, [2.0]), (2, [3.0])];
        let samples = UserSamples::new(1, given.iter().map(|(user, vector)| (UserKey(*user), &vector[..]))).unwrap();
        let spread = |user, count| samples.spread(UserKey(user), &[9.0], count).into_values();
        assert_eq!([spread(2, 4), spread(2, 2), spread(2, 1)], [&[1.0, 2.0, 3.0, 9.0][..], &[2.0, 9.0], &[9.0]]);
        assert_eq!([spread(1, 4), spread(0, 2)], [&[7.0, 7.0, 9.0, 9.0][..], &[9.0, 9.0]]);
    }
}
