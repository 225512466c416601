//! Matrix factorisation: one free vector for each user and each item.

use tch::Tensor;

use super::batch::{Batch, BatchSize};
use super::model::Frozen;
use super::training::{Loss, Network, Pace};
use super::{Rule, WIDTH};
use crate::dataset::Histories;
use crate::numeric::{Draws, Parameters};

const L2: f64 = 0.02;
const NEGATIVES: usize = 32;
const RECENT_SHARE: f32 = 0.25;

pub struct Mf([Tensor; 2]);

impl Mf {
    pub fn new(train: &Histories, parameters: &mut Parameters, draws: &mut Draws) -> Self {
        Self([train.users(), train.items()].map(|rows| parameters.add(&draws.normals(rows as i64, WIDTH, 0.1))))
    }
}

impl Network for Mf {
    fn pace(&self) -> Pace {
        Pace { learning_rate: 0.03, batch: BatchSize::Pairs(8192) }
    }

    fn loss(&mut self, batch: Batch) -> Loss {
        let pairs = batch.pairs(NEGATIVES, RECENT_SHARE);
        let vectors = pairs.look_up(&self.0);
        Loss { value: vectors.ranking_loss() + vectors.squared_lengths() * L2, users: vectors.users }
    }

    fn freeze(&self) -> Frozen {
        Frozen::new(&self.0, Rule::Dot)
    }
}
