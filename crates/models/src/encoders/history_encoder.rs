use std::sync::Arc;

use recuse_core::dataset::{ItemKey, UserKey};
use recuse_core::error::{Code, Result};
use recuse_core::numeric::{Matrix, Weights};
use recuse_core::ranking::Scorer;

use super::fold_in::FoldInEncoder;
use super::recency::RecencyEncoder;
use super::transformer::TransformerEncoder;
use crate::items::ItemIndex;

/// A model that follows the history reads this many of its known items, and looks for them among the newest
/// `MAX_LOOKBACK`. So the longest history costs no more than a usual one.
pub const MAX_CONTEXT: usize = 256;
pub const MAX_LOOKBACK: usize = 4 * MAX_CONTEXT;

#[derive(Clone, Debug, PartialEq)]
pub enum HistoryEncoder {
    /// For a model that keeps a vector for each user: it serves only those who have none.
    FoldIn(FoldInEncoder),
    Recency(Arc<RecencyEncoder>),
    Sasrec(Arc<TransformerEncoder>),
}

impl Default for HistoryEncoder {
    /// It makes no vector.
    fn default() -> Self {
        Self::FoldIn(FoldInEncoder::default())
    }
}

impl HistoryEncoder {
    /// Whether it is the model itself, and reads the order of a history.
    pub fn follows_history(&self) -> bool {
        !matches!(self, Self::FoldIn(_))
    }

    /// Roughly what one vector costs, in nanoseconds. It only decides on which thread a list is made.
    pub fn cost_ns(&self) -> usize {
        match self {
            Self::FoldIn(_) => 0,
            Self::Recency(encoder) => 2 * encoder.norm.dim().pow(2),
            Self::Sasrec(_) => 500_000,
        }
    }

    /// For a stored `user`'s history, or one that the caller sent. `None` if none of its items is known.
    pub fn encode(&self, items: &ItemIndex, user: Option<UserKey>, history: &[ItemKey]) -> Option<Vec<f32>> {
        let vectors = || Some(context(items, history)).filter(|vectors| !vectors.is_empty());
        match self {
            Self::FoldIn(encoder) => encoder.encode(items, user, history),
            Self::Recency(encoder) => Some(encoder.encode(&vectors()?)),
            Self::Sasrec(encoder) => Some(encoder.encode(&[vectors()?]).into_values()),
        }
    }

    /// A row for each of `sessions`, as a caller would send them. `None` if any has no vector.
    pub fn encode_sessions(&self, items: &ItemIndex, sessions: &[&[ItemKey]]) -> Option<Matrix> {
        if let Self::Sasrec(encoder) = self {
            let contexts: Vec<_> = sessions.iter().map(|session| context(items, session)).collect();
            return contexts.iter().all(|vectors| !vectors.is_empty()).then(|| encoder.encode(&contexts));
        }
        let rows: Vec<_> = sessions.iter().map(|session| self.encode(items, None, session)).collect::<Option<_>>()?;
        Some(Matrix::from_rows(rows.first()?.len(), rows))
    }

    pub fn save(&self, weights: &mut Weights) {
        match self {
            Self::FoldIn(encoder) => encoder.save(weights),
            Self::Recency(encoder) => encoder.save(weights),
            Self::Sasrec(encoder) => encoder.save(weights),
        }
    }

    pub fn load(weights: &mut Weights, user_dim: usize, item_dim: usize) -> Result<Self> {
        let encoder = if RecencyEncoder::is_in(weights) {
            Self::Recency(RecencyEncoder::load(weights, item_dim)?.into())
        } else if TransformerEncoder::is_in(weights) {
            Self::Sasrec(TransformerEncoder::load(weights, item_dim)?.into())
        } else {
            Self::FoldIn(FoldInEncoder::load(weights, user_dim, item_dim)?)
        };
        if encoder.follows_history() && user_dim != item_dim {
            return Err(Code::Corrupt.because("the model's users and items differ in their dimensions"));
        }
        Ok(encoder)
    }
}

/// The vectors of the newest known items, oldest first.
fn context<'a>(items: &'a ItemIndex, history: &[ItemKey]) -> Vec<&'a [f32]> {
    let known = history.iter().rev().take(MAX_LOOKBACK).filter(|&&item| items.knows(item));
    let mut vectors = Vec::with_capacity(history.len().min(MAX_CONTEXT));
    vectors.extend(known.take(MAX_CONTEXT).map(|item| items.item_vectors().row(item.row())));
    vectors.reverse();
    vectors
}
