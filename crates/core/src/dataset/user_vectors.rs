use super::ids::UserKey;
use super::user_rows::UserRows;
use crate::numeric::{Matrix, is_nonzero};

/// Users' vectors before any erasure. A row of zeros is a user who has none.
#[derive(Clone, Debug, PartialEq)]
pub struct UserVectors {
    matrix: Matrix,
    rows: UserRows,
}

impl UserVectors {
    pub fn new(by_key: Matrix) -> Self {
        Self { matrix: by_key, rows: UserRows::default() }
    }

    /// `matrix` has a row for each of `users`, who are in rising order.
    pub fn of_sample(users: &[UserKey], matrix: Matrix) -> Self {
        Self { matrix, rows: UserRows::only(users) }
    }

    pub fn dim(&self) -> usize {
        self.matrix.dim()
    }

    pub fn matrix(&self) -> &Matrix {
        &self.matrix
    }

    pub fn get(&self, user: UserKey) -> Option<&[f32]> {
        Some(self.matrix.row(self.row(user)?)).filter(|vector| is_nonzero(vector))
    }

    fn row(&self, user: UserKey) -> Option<usize> {
        self.rows.row(user).filter(|&row| row < self.matrix.rows())
    }

    /// The users who have a vector, in the order of their keys.
    pub fn iter(&self) -> impl Iterator<Item = (UserKey, &[f32])> {
        self.matrix
            .iter()
            .enumerate()
            .filter(|(_, vector)| is_nonzero(vector))
            .map(|(row, vector)| (self.rows.user(row), vector))
    }

    pub fn keys(&self) -> impl Iterator<Item = UserKey> {
        self.iter().map(|(user, _)| user)
    }

    pub fn set(&mut self, user: UserKey, vector: &[f32]) {
        let row = self.row(user).expect("the user has a row");
        self.matrix.row_mut(row).copy_from_slice(vector);
    }

    pub fn remove(&mut self, user: UserKey) {
        if let Some(row) = self.row(user) {
            self.matrix.row_mut(row).fill(0.0);
        }
    }
}
