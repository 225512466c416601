use std::sync::Arc;

use itertools::Itertools;
use recuse_core::dataset::{History, UserKey};
use recuse_core::error::{Code, Result};
use recuse_core::numeric::{Matrix, Weights, add_scaled, dot};

use super::fold_in::FoldInEncoder;
use super::recency::RecencyEncoder;
use super::transformer::TransformerEncoder;
use crate::items::{ItemIndex, ItemVectors};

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
    /// For `elsa`: the sum of the items, at length 1. Its length would rank nothing, and tell the history's size.
    /// It has a factor for each trained item. Any other item has the factor 1.
    Sum(Arc<[f32]>),
}

impl Default for HistoryEncoder {
    /// It makes no vector.
    fn default() -> Self {
        Self::FoldIn(FoldInEncoder::default())
    }
}

impl HistoryEncoder {
    /// Whether it is the model itself.
    pub fn follows_history(&self) -> bool {
        !matches!(self, Self::FoldIn(_))
    }

    /// Roughly what one vector costs, in nanoseconds. It only decides on which thread a list is made.
    pub fn cost_ns(&self) -> usize {
        match self {
            Self::FoldIn(_) => 0,
            Self::Recency(encoder) => 2 * encoder.norm.dim().pow(2),
            Self::Sasrec(_) => 500_000,
            Self::Sum(_) => 5000,
        }
    }

    /// For a stored `user`'s history, or one that the caller sent. `None` if none of its items is known.
    pub fn encode<'a>(
        &self,
        items: &impl ItemVectors,
        user: Option<UserKey>,
        history: impl Into<History<'a>>,
    ) -> Option<Vec<f32>> {
        let history = history.into();
        match self {
            Self::FoldIn(encoder) => encoder.encode(items, user, history),
            Self::Recency(encoder) => encoder.encode(items, history.newest(MAX_LOOKBACK)),
            Self::Sasrec(encoder) => {
                let vectors = context(items, history);
                (!vectors.is_empty()).then(|| encoder.encode(&[vectors]).into_values())
            }
            Self::Sum(factors) => unit_sum(items, factors, history),
        }
    }

    /// A row for each of `sessions`, as a caller would send them. `None` if any has no vector.
    pub fn encode_sessions(&self, items: &ItemIndex, sessions: &[History]) -> Option<Matrix> {
        if let Self::Sasrec(encoder) = self {
            let contexts: Vec<_> = sessions.iter().map(|&session| context(items, session)).collect();
            return contexts.iter().all(|vectors| !vectors.is_empty()).then(|| encoder.encode(&contexts));
        }
        let rows: Vec<_> = sessions.iter().map(|&session| self.encode(items, None, session)).collect::<Option<_>>()?;
        Some(Matrix::from_rows(rows.first()?.len(), rows))
    }

    pub fn save(&self, weights: &mut Weights) {
        match self {
            Self::FoldIn(encoder) => encoder.save(weights),
            Self::Recency(encoder) => encoder.save(weights),
            Self::Sasrec(encoder) => encoder.save(weights),
            Self::Sum(factors) => {
                weights.put_flag("sum", true);
                weights.put("sum.factors", Matrix::new(factors.len(), 1, factors.to_vec()));
            }
        }
    }

    pub fn load(weights: &mut Weights, user_dim: usize, item_dim: usize) -> Result<Self> {
        let encoder = if RecencyEncoder::is_in(weights) {
            Self::Recency(RecencyEncoder::load(weights, item_dim)?.into())
        } else if TransformerEncoder::is_in(weights) {
            Self::Sasrec(TransformerEncoder::load(weights, item_dim)?.into())
        } else if weights.has("sum") {
            Self::Sum(
                weights
                    .take_if_there("sum.factors", None, Some(1))?
                    .map(Matrix::into_values)
                    .unwrap_or_default()
                    .into(),
            )
        } else {
            Self::FoldIn(FoldInEncoder::load(weights, user_dim, item_dim)?)
        };
        if encoder.follows_history() && user_dim != item_dim {
            return Err(Code::Corrupt.because("the model's users and items differ in their dimensions"));
        }
        Ok(encoder)
    }
}

/// The vectors and weights of the newest known items, oldest first.
fn context<'a>(items: &'a impl ItemVectors, history: History) -> Vec<(&'a [f32], f32)> {
    let newest = history.items.iter().rev().take(MAX_LOOKBACK);
    let known = newest.filter_map(|&item| Some((items.vector_of(item)?, history.weight(item))));
    let mut inputs = Vec::with_capacity(history.items.len().min(MAX_CONTEXT));
    inputs.extend(known.take(MAX_CONTEXT));
    inputs.reverse();
    inputs
}

fn unit_sum(items: &impl ItemVectors, factors: &[f32], history: History) -> Option<Vec<f32>> {
    // In one order, so that the same items always give the same bits.
    let newest = history.items.iter().rev().take(MAX_LOOKBACK).sorted_unstable();
    let mut sum = Vec::new();
    for (item, vector) in newest.filter_map(|&item| Some((item, items.vector_of(item)?))) {
        sum.resize(vector.len(), 0.0);
        add_scaled(&mut sum, history.weight(item) * factors.get(item.row()).unwrap_or(&1.0), vector);
    }
    let length = dot(&sum, &sum).sqrt();
    (length > 0.0).then(|| sum.iter().map(|value| value / length).collect())
}
