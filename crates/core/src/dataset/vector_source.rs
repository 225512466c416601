use super::ids::UserKey;
use super::user_vectors::UserVectors;
use crate::numeric::Matrix;

/// Users' unerased vectors, however they are made: all that a fit and an audit need to know of a model's user side.
pub trait VectorSource: Sync {
    fn dim(&self) -> usize;

    /// Those who have a vector, in the order of their keys.
    fn users(&self) -> Vec<UserKey>;

    fn vector(&self, user: UserKey) -> Option<Vec<f32>>;

    /// `count` vectors that the user has had at different times, the present one last. `None` if vectors stand still.
    fn samples(&self, _: UserKey, _count: usize) -> Option<Matrix> {
        None
    }

    /// What stands for the user's whole history, and changes little with one more item. Decoys are drawn by it.
    fn profile(&self, user: UserKey) -> Option<Vec<f32>> {
        self.vector(user)
    }
}

impl VectorSource for UserVectors {
    fn dim(&self) -> usize {
        self.dim()
    }

    fn users(&self) -> Vec<UserKey> {
        self.keys().collect()
    }

    fn vector(&self, user: UserKey) -> Option<Vec<f32>> {
        self.get(user).map(Vec::from)
    }
}
