use std::sync::Arc;

use super::{Eraser, Guard};
use crate::dataset::UserKey;

/// A user vector that has been through a [`Stack`]. Scorers take nothing else, and only
/// [`Stack::apply`] makes one, so no path can forget the erasure.
pub struct Served(Vec<f32>);

impl Served {
    pub fn vector(&self) -> &[f32] {
        &self.0
    }

    pub fn into_vector(self) -> Vec<f32> {
        self.0
    }
}

/// The erasers that cover a user, in the order of their attributes' names, and their joint guard.
/// The default is for a user whom nothing covers.
#[derive(Clone, Default)]
pub struct Stack {
    erasers: Vec<Arc<Eraser>>,
    guard: Option<Arc<Guard>>,
}

impl Stack {
    pub fn new(erasers: Vec<Arc<Eraser>>, guard: Guard) -> Self {
        Self { erasers, guard: Some(Arc::new(guard)) }
    }

    pub fn apply(&self, user: UserKey, base: &[f32]) -> Served {
        let mut vector = base.to_vec();
        self.erasers.iter().for_each(|eraser| eraser.apply(user, &mut vector));
        if let Some(guard) = &self.guard {
            guard.apply(&mut vector);
        }
        Served(vector)
    }

    pub fn is_capped(&self) -> bool {
        self.guard.as_ref().is_some_and(|guard| guard.is_capped())
    }
}
