//! NeuMF (He et al. 2017): a weighted dot product of one pair of tables, plus an MLP over another.

use recuse_compute::{Parameters, TensorRng};
use recuse_core::dataset::Histories;
use recuse_core::numeric::Rng;
use tch::{Kind, Tensor};

use super::batch::{BatchSize, TrainingBatch};
use super::network::{Checkpoint, Loss, Network, TrainingConfig};
use super::pairs::{by_group, soft_maximum_loss};
use crate::items::{Head, HeadWeights, ScoreFunction};

const HIDDEN: [i64; 2] = [16, 8];
const L2: f64 = 0.02;
/// Without it the head would grow, and let the tables escape their own penalty.
const HEAD_L2: f64 = 1e-3;
const NEGATIVES: usize = 8;
const RECENT_SHARE: f32 = 0.35;

pub struct Ncf {
    /// A row is the vector for the product, then the vector for the MLP.
    tables: [Tensor; 2],
    head: HeadWeights,
}

impl Ncf {
    pub fn new(train: &Histories, dim: i64, parameters: &mut Parameters, rng: &mut Rng) -> Self {
        let tables = [train.users(), train.items()].map(|rows| parameters.add(&rng.normals(rows as i64, dim, 0.1)));
        let head = HeadWeights {
            product: parameters.add(&Tensor::ones([1, dim / 2], (Kind::Float, tables[0].device()))),
            first: parameters.dense(dim, HIDDEN[0], 1.0, rng),
            second: parameters.dense(HIDDEN[0], HIDDEN[1], 1.0, rng),
            last: parameters.add(&rng.normals(1, HIDDEN[1], 0.3)),
        };
        Self { tables, head }
    }
}

impl Network for Ncf {
    fn config(&self) -> TrainingConfig {
        TrainingConfig { learning_rate: 0.028, batch: BatchSize::Pairs(8192) }
    }

    fn loss(&mut self, batch: TrainingBatch) -> Loss {
        let pairs = batch.pairs(NEGATIVES, RECENT_SHARE);
        let head = &self.head;
        let vectors = pairs.look_up(&self.tables);
        let users = head.user_side(&vectors.users);
        let positives = head.item_side(&vectors.positives);
        let negatives = head.item_side(&vectors.negatives);
        let positive = head.paired(&users, &positives);
        let negative = head.crossed(&users.map(by_group), &negatives.map(by_group));
        let size = [
            (&head.product - 1.0).view(-1),
            head.first.weight.view(-1),
            head.second.weight.view(-1),
            head.last.view(-1),
        ];
        let penalty =
            vectors.squared_lengths() * L2 + size.iter().map(|part| part.square().sum(None)).sum::<Tensor>() * HEAD_L2;
        Loss { value: soft_maximum_loss(&positive, &negative) + penalty, users: vectors.users }
    }

    fn freeze(&self) -> Checkpoint {
        Checkpoint::new(&self.tables, ScoreFunction::Ncf(Head::new(&self.head, &self.tables[1]).into()))
    }
}
