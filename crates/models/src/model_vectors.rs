//! A model's user vectors, as fits, audits and comparisons see them.

use std::ops::Range;

use itertools::Itertools;
use rayon::prelude::*;
use recuse_core::dataset::{Histories, History, Points, Step, UserKey, UserVectors, VectorSource};
use recuse_core::numeric::{Matrix, Rng};

use crate::encoders::{HistoryEncoder, MAX_LOOKBACK, as_if_sent_live};
use crate::model::Model;

/// A timeline starts after this share of the history. Sessions stand for the time before.
const TIMELINE_START: f64 = 0.25;
/// The points of one user take turns at this many variants of their events.
const VARIANTS: usize = 8;

#[derive(Clone, Copy)]
pub struct ModelVectors<'a> {
    model: &'a Model,
    histories: &'a Histories,
    folds_in: bool,
}

impl Model {
    pub fn vectors<'a>(&'a self, histories: &'a Histories) -> ModelVectors<'a> {
        ModelVectors { model: self, histories, folds_in: false }
    }

    /// With a row for each user as of `histories`, for the studies that edit or compare whole tables.
    pub fn with_user_table(self, histories: &Histories) -> Self {
        if !self.follows_history() {
            return self;
        }
        let row =
            |user| self.own_vector(user, histories.weighted(user)).map_or_else(|| vec![0.0; self.dim()], Vec::from);
        let rows: Vec<_> = (0..histories.users()).into_par_iter().map(UserKey::at).map(row).collect();
        Self { users: UserVectors::new(Matrix::from_rows(self.dim(), rows)), ..self }
    }
}

impl ModelVectors<'_> {
    /// Also with the users who came after the training of a model that stores its vectors.
    pub fn with_new_users(self) -> Self {
        Self { folds_in: true, ..self }
    }

    fn folded_in(&self, user: UserKey) -> Option<Vec<f32>> {
        self.folds_in.then(|| self.model.encoder.encode(&*self.model.items, Some(user), self.history(user)))?
    }

    pub fn has(&self, user: UserKey) -> bool {
        let mut newest = self.history(user).items.iter().rev().take(MAX_LOOKBACK);
        self.model.users.get(user).is_some()
            || (self.model.follows_history() && newest.any(|&item| self.model.items.knows(item)))
            || self.folded_in(user).is_some()
    }

    /// Up to the first withheld item, since a vector that had read it could not be tested on it.
    fn history(&self, user: UserKey) -> History<'_> {
        let history = self.histories.of(user);
        let withheld = self.model.holdout.of(user);
        let end = history.iter().position(|item| withheld.contains(item)).unwrap_or(history.len());
        self.histories.weighing(user, &history[..end])
    }

    /// `choose` is given the number of the user's items that the model knows, and returns spans of those, none empty.
    /// The spans take turns at `steps`: the user's, variants of them, or none for sessions, which come without times.
    fn encode_spans(
        &self,
        user: UserKey,
        steps: &[&[Step]],
        choose: impl FnOnce(usize) -> Vec<Range<usize>>,
    ) -> Option<Points> {
        let history = self.histories.of(user);
        let known = history.iter().positions(|&item| self.model.items.knows(item)).collect_vec();
        if known.is_empty() {
            return None;
        }
        let spans =
            choose(known.len()).into_iter().map(|span| known[span.start]..known[span.end - 1] + 1).collect_vec();
        let part = |(span, &steps): (&Range<usize>, _)| History {
            steps,
            ..self.histories.weighing(user, &history[span.clone()])
        };
        let sessions = spans.iter().zip(steps.iter().cycle()).map(part).collect_vec();
        Some(Points { vectors: self.model.encoder.encode_sessions(&self.model.items, &sessions)?, spans })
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
        self.model.own_vector(user, self.history(user)).map(Vec::from).or_else(|| self.folded_in(user))
    }

    fn moves(&self) -> bool {
        self.model.follows_history() || self.model.samples.is_some()
    }

    fn timeline(&self, user: UserKey, count: usize) -> Option<Points> {
        if let Some((samples, present)) = self.model.samples.as_ref().zip(self.model.users.get(user)) {
            return Some(Points::with_whole_histories(samples.spread(user, present, count)));
        }
        self.encode_spans(user, &[self.histories.weighted(user).steps], |length| timeline_spans(length, count))
    }

    fn variants(&self, user: UserKey, count: usize) -> Option<Points> {
        if !matches!(&self.model.encoder, HistoryEncoder::Recency(encoder) if encoder.cues.is_some()) {
            return None;
        }
        let steps = self.histories.weighted(user).steps;
        let mut rng = Rng::new(user.0.into());
        let variants = (0..count.min(VARIANTS)).map(|_| as_if_sent_live(steps, &mut rng)).collect_vec();
        self.encode_spans(user, &variants.iter().map(Vec::as_slice).collect_vec(), |length| {
            timeline_spans(length, count)
        })
    }

    fn sessions(&self, user: UserKey, count: usize) -> Option<Points> {
        let mut rng = Rng::new(user.0.into());
        let mut session = |length: usize| {
            let items = ((length as f32).powf(rng.uniform()) as usize).min(length);
            let start = rng.below(length - items + 1);
            start..start + items
        };
        self.encode_spans(user, &[&[]], |length| (0..count).map(|_| session(length)).collect())
    }
}

/// `count` beginnings of a history of `length` items, of which the last is the whole.
fn timeline_spans(length: usize, count: usize) -> Vec<Range<usize>> {
    let share = |point: usize| TIMELINE_START + (1.0 - TIMELINE_START) * point as f64 / count as f64;
    (1..=count).map(|point| 0..(length as f64 * share(point)).ceil() as usize).collect()
}
