//! Matrix factorisation: one free vector for each user and each item.

use recuse_compute::{Parameters, TensorRng};
use recuse_core::dataset::Histories;
use recuse_core::numeric::Rng;
use tch::Tensor;

use super::batch::{BatchSize, TrainingBatch};
use super::network::{Checkpoint, Loss, Network, TrainingConfig};
use crate::items::ScoreFunction;

const L2: f64 = 0.02;
const NEGATIVES: usize = 32;
const RECENT_SHARE: f32 = 0.25;

pub struct Mf([Tensor; 2]);

impl Mf {
    pub fn new(train: &Histories, dim: i64, parameters: &mut Parameters, rng: &mut Rng) -> Self {
        Self([train.users(), train.items()].map(|rows| parameters.add(&rng.normals(rows as i64, dim, 0.1))))
    }
}

impl Network for Mf {
    fn config(&self) -> TrainingConfig {
        TrainingConfig { learning_rate: 0.03, batch: BatchSize::Pairs(8192) }
    }

    fn loss(&mut self, batch: TrainingBatch) -> Loss {
        let pairs = batch.pairs(NEGATIVES, RECENT_SHARE);
        let vectors = pairs.look_up(&self.0);
        Loss { value: vectors.ranking_loss() + vectors.squared_lengths() * L2, users: vectors.users }
    }

    fn freeze(&self) -> Checkpoint {
        Checkpoint::new(&self.0, ScoreFunction::Dot)
    }
}
