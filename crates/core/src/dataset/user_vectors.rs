use super::ids::UserKey;
use crate::numeric::{Matrix, is_nonzero};

/// A vector for each user key, before any erasure. A row of zeros is a user who has none.
#[derive(Clone, Debug, PartialEq)]
pub struct UserVectors(Matrix);

impl UserVectors {
    pub fn new(by_key: Matrix) -> Self {
        Self(by_key)
    }

    pub fn dim(&self) -> usize {
        self.0.dim()
    }

    pub fn matrix(&self) -> &Matrix {
        &self.0
    }

    pub fn get(&self, user: UserKey) -> Option<&[f32]> {
        (user.row() < self.0.rows()).then(|| self.0.row(user.row())).filter(|vector| is_nonzero(vector))
    }

    /// The users who have a vector, in the order of their keys.
    pub fn iter(&self) -> impl Iterator<Item = (UserKey, &[f32])> {
        (0..self.0.rows()).map(UserKey::at).filter_map(|user| Some((user, self.get(user)?)))
    }

    pub fn keys(&self) -> impl Iterator<Item = UserKey> {
        self.iter().map(|(user, _)| user)
    }

    pub fn set(&mut self, user: UserKey, vector: &[f32]) {
        self.0.row_mut(user.row()).copy_from_slice(vector);
    }

    pub fn remove(&mut self, user: UserKey) {
        if user.row() < self.0.rows() {
            self.0.row_mut(user.row()).fill(0.0);
        }
    }
}
