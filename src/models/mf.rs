//! Matrix factorisation: one free vector for each user and each item.

use tch::Tensor;

use super::pairs::Pairs;
use super::training::{Loss, Network, Pace};
use super::{Model, WIDTH};
use crate::dataset::Histories;
use crate::numeric::{Draws, Parameters};

const L2: f64 = 0.02;

pub struct Mf([Tensor; 2]);

impl Mf {
    pub fn new(train: &Histories, parameters: &mut Parameters, draws: &mut Draws) -> Self {
        Self([train.users(), train.items()].map(|rows| parameters.add(&draws.normals(rows as i64, WIDTH, 0.1))))
    }
}

impl Network for Mf {
    fn pace(&self) -> Pace {
        Pace { learning_rate: 0.03, largest_batch: 8192, negatives: 32, recent_share: 0.25 }
    }

    fn loss(&mut self, pairs: &Pairs) -> Loss {
        let vectors = pairs.look_up(&self.0);
        Loss { value: vectors.ranking_loss() + vectors.squared_lengths() * L2, users: vectors.users }
    }

    fn freeze(&self) -> Model {
        Model::from_tensors(&self.0, None)
    }
}
