use std::sync::Arc;

use super::eraser::Eraser;
use super::guard::Guard;
use crate::dataset::{UserKey, UserVectors};

/// The erasers that cover a user, in the order of their attributes' names, and their joint guard.
#[derive(Clone)]
pub struct Stack {
    erasers: Vec<Arc<Eraser>>,
    guard: Arc<Guard>,
}

impl Stack {
    pub fn new(erasers: Vec<Arc<Eraser>>, guard: Guard) -> Self {
        Self { erasers, guard: Arc::new(guard) }
    }

    pub fn apply(&self, user: UserKey, base: &[f32]) -> Vec<f32> {
        let mut vector = base.to_vec();
        self.erasers.iter().for_each(|eraser| eraser.apply(user, &mut vector));
        self.guard.apply(&mut vector);
        vector
    }

    pub fn apply_to_all(&self, users: &UserVectors) -> UserVectors {
        let mut erased = users.clone();
        users.iter().for_each(|(user, vector)| erased.set(user, &self.apply(user, vector)));
        erased
    }

    pub fn is_capped(&self) -> bool {
        self.guard.capped
    }
}
