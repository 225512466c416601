//! A model's user vectors, as fits, audits and comparisons see them.

use rayon::prelude::*;
use recuse_core::dataset::{Histories, ItemKey, UserKey, UserVectors, VectorSource};
use recuse_core::numeric::Matrix;

use crate::encoders::MAX_LOOKBACK;
use crate::model::Model;

#[derive(Clone, Copy)]
pub struct ModelVectors<'a> {
    model: &'a Model,
    histories: &'a Histories,
}

impl Model {
    pub fn vectors<'a>(&'a self, histories: &'a Histories) -> ModelVectors<'a> {
        ModelVectors { model: self, histories }
    }

    /// With a row for each user as of `histories`, for the studies that edit or compare whole tables.
    pub fn with_user_table(self, histories: &Histories) -> Self {
        if !self.follows_history() {
            return self;
        }
        let row = |user| self.own_vector(user, histories.of(user)).map_or_else(|| vec![0.0; self.dim()], Vec::from);
        let rows: Vec<_> = (0..histories.users()).into_par_iter().map(UserKey::at).map(row).collect();
        Self { users: UserVectors::new(Matrix::from_rows(self.dim(), rows)), ..self }
    }
}

impl ModelVectors<'_> {
    pub fn has(&self, user: UserKey) -> bool {
        let mut newest = self.history(user).iter().rev().take(MAX_LOOKBACK);
        self.model.users.get(user).is_some()
            || (self.model.follows_history() && newest.any(|&item| self.model.items.knows(item)))
    }

    /// Up to the first withheld item, since a vector that had read it could not be tested on it.
    fn history(&self, user: UserKey) -> &[ItemKey] {
        let history = self.histories.of(user);
        let withheld = self.model.holdout.of(user);
        &history[..history.iter().position(|item| withheld.contains(item)).unwrap_or(history.len())]
    }
}

impl VectorSource for ModelVectors<'_> {
    fn dim(&self) -> usize {
        self.model.dim()
    }

    fn users(&self) -> Vec<UserKey> {
        self.histories.iter().map(|(user, _)| user).filter(|&user| self.has(user)).collect()
    }

    fn vector(&self, user: UserKey) -> Option<Vec<f32>> {
        self.model.own_vector(user, self.history(user)).map(Vec::from)
    }

    fn samples(&self, user: UserKey, count: usize) -> Option<Matrix> {
        match &self.model.samples {
            Some(samples) => Some(samples.spread(user, self.model.users.get(user)?, count)),
            None => self.model.encoder.encode_over_time(&self.model.items, self.history(user), count),
        }
    }

    fn profile(&self, user: UserKey) -> Option<Vec<f32>> {
        self.model.profile(self.history(user)).or_else(|| self.vector(user))
    }
}
