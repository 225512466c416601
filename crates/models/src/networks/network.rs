use std::sync::Arc;

use recuse_compute::MatrixExt;
use recuse_core::dataset::{Histories, Split, UserVectors};
use recuse_core::error::Result;
use recuse_core::numeric::{Matrix, Rng};
use recuse_core::progress::Progress;
use tch::Tensor;

use super::batch::{BatchSize, TrainingBatch};
use crate::encoders::HistoryEncoder;
use crate::items::{ItemIndex, ScoreFunction, Support};
use crate::model::Model;

pub struct TrainingConfig {
    /// For the largest batch.
    pub learning_rate: f64,
    pub batch: BatchSize,
}

pub struct Loss {
    pub value: Tensor,
    /// The vectors of the batch's users, for an adversary.
    pub users: Tensor,
}

/// A model in training.
pub trait Network {
    fn config(&self) -> TrainingConfig;

    /// Improves on the random start, once before the first step.
    fn warm_up(&self, _train: &Histories, _rng: &mut Rng, _progress: &Progress) -> Result<()> {
        Ok(())
    }

    fn loss(&mut self, batch: TrainingBatch) -> Loss;

    /// Completes the gradients, for a network that takes part of its forward pass outside autograd.
    fn finish_backward(&self) {}

    fn freeze(&self) -> Checkpoint;
}

/// What a network has learnt, before the rows that it never saw are cleared.
pub struct Checkpoint {
    users: UserVectors,
    items: ItemIndex,
    encoder: HistoryEncoder,
}

impl Checkpoint {
    pub fn new([users, items]: &[Tensor; 2], score_function: ScoreFunction) -> Self {
        Self {
            users: UserVectors::new(Matrix::from_tensor(users)),
            items: ItemIndex::new(Matrix::from_tensor(items), score_function),
            encoder: HistoryEncoder::default(),
        }
    }

    /// For a model that keeps no user's vector.
    pub fn following(items: Matrix, encoder: HistoryEncoder) -> Self {
        let users = UserVectors::new(Matrix::zeros(0, items.dim()));
        Self { users, items: ItemIndex::new(items, ScoreFunction::Dot), encoder }
    }

    /// The rows that training never saw hold nothing but their random start.
    pub fn trained_on(mut self, split: &Split) -> Model {
        split.train.iter().filter(|(_, items)| items.is_empty()).for_each(|(user, _)| self.users.remove(user));
        let counts = split.train.item_counts();
        if let HistoryEncoder::Recency(encoder) = &mut self.encoder
            && let Some(inputs) = &mut Arc::make_mut(encoder).inputs
        {
            (0..counts.len()).filter(|&row| counts[row] == 0).for_each(|row| inputs.row_mut(row).fill(0.0));
        }
        Model {
            encoder: self.encoder,
            support: Some(Support::of(&counts)),
            ..Model::new(self.users, self.items.among(&counts), split.holdout())
        }
    }
}
