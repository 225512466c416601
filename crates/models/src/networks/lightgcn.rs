//! LightGCN (He et al. 2020): a vector is the mean of a free vector and of its neighbourhoods'.

use recuse_compute::{Parameters, TensorRng};
use recuse_core::dataset::Histories;
use recuse_core::numeric::Rng;
use tch::Tensor;

use super::batch::{BatchSize, TrainingBatch};
use super::graph::Graph;
use super::network::{Checkpoint, Loss, Network, TrainingConfig};
use crate::items::ScoreFunction;

const L2: f64 = 0.005;
const NEGATIVES: usize = 32;
const RECENT_SHARE: f32 = 0.0;

pub struct LightGcn {
    table: Tensor,
    graph: Graph,
}

impl LightGcn {
    pub fn new(train: &Histories, dim: i64, parameters: &mut Parameters, rng: &mut Rng) -> Self {
        let table = parameters.add(&rng.normals((train.users() + train.items()) as i64, dim, 0.1));
        Self { table, graph: Graph::new(train, &[1.0 / 3.0; 3]) }
    }
}

impl Network for LightGcn {
    fn config(&self) -> TrainingConfig {
        TrainingConfig { learning_rate: 0.2, batch: BatchSize::Pairs(16_384) }
    }

    fn loss(&mut self, batch: TrainingBatch) -> Loss {
        let pairs = batch.pairs(NEGATIVES, RECENT_SHARE);
        let mixed = self.graph.forward(&self.table);
        let [vectors, free] = [&mixed, &self.table].map(|table| pairs.look_up(&self.graph.halves(table)));
        Loss { value: vectors.ranking_loss() + free.squared_lengths() * L2, users: vectors.users }
    }

    fn finish_backward(&self) {
        self.graph.backward(&self.table);
    }

    fn freeze(&self) -> Checkpoint {
        Checkpoint::new(&self.graph.halves(&self.graph.mix(&self.table)), ScoreFunction::Dot)
    }
}
