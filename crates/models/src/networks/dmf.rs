//! Deep matrix factorisation (Xue et al. 2017): two towers read a user's row and an item's column of
//! the interaction matrix, and the score is the cosine of their outputs.

use recuse_compute::{Dense, Parameters, TensorRng};
use recuse_core::dataset::Histories;
use recuse_core::numeric::Rng;
use tch::{Kind, Tensor};

use super::batch::{BatchSize, TrainingBatch};
use super::graph::Graph;
use super::network::{Checkpoint, Loss, Network, TrainingConfig};
use crate::items::ScoreFunction;

const HIDDEN: i64 = 64;
/// Both outputs are scaled to this length, so a score is its square times the cosine.
const LENGTH: f64 = 3.0;
const L2: f64 = 3e-6;
const NEGATIVES: usize = 32;
const RECENT_SHARE: f32 = 0.25;

pub struct Dmf {
    /// Both towers' first layers. A user's row times the items' weights is one hop on the graph.
    first: Tensor,
    graph: Graph,
    biases: [Tensor; 2],
    second: [Dense; 2],
}

impl Dmf {
    pub fn new(train: &Histories, dim: i64, parameters: &mut Parameters, rng: &mut Rng) -> Self {
        Self {
            first: parameters.add(&rng.normals((train.users() + train.items()) as i64, HIDDEN, 0.1)),
            graph: Graph::new(train, &[0.0, 1.0]),
            biases: [0; 2].map(|_| parameters.add(&rng.normals(1, HIDDEN, 0.01))),
            second: [0; 2].map(|_| parameters.dense(HIDDEN, dim, 1.0, rng)),
        }
    }

    fn towers(&self, hidden: &Tensor) -> [Tensor; 2] {
        let halves = self.graph.halves(hidden);
        [0, 1].map(|side| {
            let output = self.second[side].forward(&(standardised(&halves[side]) + &self.biases[side]).relu());
            &output * (output.square().sum_dim_intlist(1, true, None) + 1e-12).rsqrt() * LENGTH
        })
    }
}

/// Batch normalisation over all rows. Without it the towers learn slowly, or collapse to the popular list.
fn standardised(rows: &Tensor) -> Tensor {
    let centred = rows - rows.mean_dim(0, true, None);
    &centred * (centred.square().mean_dim(0, true, None) + 1e-8).rsqrt()
}

impl Network for Dmf {
    fn config(&self) -> TrainingConfig {
        TrainingConfig { learning_rate: 0.03, batch: BatchSize::Pairs(16_384) }
    }

    fn loss(&mut self, batch: TrainingBatch) -> Loss {
        let pairs = batch.pairs(NEGATIVES, RECENT_SHARE);
        let hidden = self.graph.forward(&self.first);
        let vectors = pairs.look_up(&self.towers(&hidden));
        Loss { value: vectors.ranking_loss() + self.first.square().sum(Kind::Float) * L2, users: vectors.users }
    }

    fn finish_backward(&self) {
        self.graph.backward(&self.first);
    }

    fn freeze(&self) -> Checkpoint {
        Checkpoint::new(&self.towers(&self.graph.mix(&self.first)), ScoreFunction::Dot)
    }
}
