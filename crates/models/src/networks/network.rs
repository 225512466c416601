use recuse_compute::MatrixExt;
use recuse_core::dataset::{Split, UserVectors};
use recuse_core::numeric::Matrix;
use tch::Tensor;

use super::batch::{BatchSize, TrainingBatch};
use crate::encoders::HistoryEncoder;
use crate::items::{ItemIndex, ScoreFunction};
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
    pub fn following(items: &Tensor, encoder: HistoryEncoder) -> Self {
        Self { encoder, ..Self::new(&[items.narrow(0, 0, 0), items.shallow_clone()], ScoreFunction::Dot) }
    }

    /// The rows that training never saw hold nothing but their random start.
    pub fn trained_on(mut self, split: &Split) -> Model {
        split.train.iter().filter(|(_, items)| items.is_empty()).for_each(|(user, _)| self.users.remove(user));
        Model {
            encoder: self.encoder,
            ..Model::new(self.users, self.items.among(&split.train.item_counts()), split.holdout())
        }
    }
}
