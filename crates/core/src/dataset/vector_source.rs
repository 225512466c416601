use std::ops::Range;

use super::ids::UserKey;
use super::user_vectors::UserVectors;
use crate::numeric::Matrix;

/// Several vectors, each with the part of its user's history that a list for it leaves out.
#[derive(Clone)]
pub struct Points {
    pub vectors: Matrix,
    /// Places in the history. A span may reach past the end.
    pub spans: Vec<Range<usize>>,
}

impl Points {
    pub fn with_whole_histories(vectors: Matrix) -> Self {
        Self { spans: vec![0..usize::MAX; vectors.rows()], vectors }
    }

    pub fn seen<'a, T>(&self, row: usize, history: &'a [T]) -> &'a [T] {
        let Range { start, end } = self.spans[row];
        &history[start.min(history.len())..end.min(history.len())]
    }
}

/// Users' unerased vectors, however they are made: all that a fit and an audit need to know of a model's user side.
pub trait VectorSource: Sync {
    fn dim(&self) -> usize;

    /// Those who have a vector, in the order of their keys.
    fn users(&self) -> Vec<UserKey>;

    /// The one that accuracy is measured on. It has read none of the user's withheld items.
    fn vector(&self, user: UserKey) -> Option<Vec<f32>>;

    /// Whether a user's own vector changes with time. Its timeline then ends in the present one.
    fn moves(&self) -> bool {
        false
    }

    /// The user's vectors at `count` times, oldest first. If theirs stands still, those that they would have had as a new user.
    fn timeline(&self, _: UserKey, _count: usize) -> Option<Points> {
        None
    }

    /// Like the timeline, had the user's events been sent in other ways: without ratings, or at another pace.
    /// `None` if that would change nothing.
    fn variants(&self, _: UserKey, _count: usize) -> Option<Points> {
        None
    }

    /// The vectors of `count` sessions that are cut from the user's history, short ones mostly.
    fn sessions(&self, _: UserKey, _count: usize) -> Option<Points> {
        None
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
