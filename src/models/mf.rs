//! Matrix factorisation: one free vector for each user and each item.

use tch::Tensor;

use super::pairs::PairSampler;
use super::training::{Network, Pace};
use super::{Model, WIDTH};
use crate::dataset::Histories;
use crate::numeric::{Draws, Matrix, Parameters};

const L2: f64 = 0.02;

pub struct Mf<'a> {
    users: Tensor,
    items: Tensor,
    sampler: PairSampler<'a>,
}

impl<'a> Mf<'a> {
    pub fn new(train: &'a Histories, parameters: &mut Parameters, draws: &mut Draws) -> Self {
        let [users, items] =
            [train.users(), train.items()].map(|rows| parameters.add(&draws.normals(rows as i64, WIDTH, 0.1)));
        Self { users, items, sampler: PairSampler::new(train, 8192) }
    }
}

impl Network for Mf<'_> {
    fn pace(&self) -> Pace {
        Pace { learning_rate: 0.03, steps_per_round: self.sampler.steps_per_round() }
    }

    fn loss(&mut self, draws: &mut Draws) -> Tensor {
        let vectors = self.sampler.draw(draws).look_up(&self.users, &self.items);
        vectors.ranking_loss() + vectors.squared_lengths() * L2
    }

    fn freeze(&self) -> Model {
        Model::new(Matrix::from_tensor(&self.users), Matrix::from_tensor(&self.items))
    }
}
