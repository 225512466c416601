//! SASRec (Kang and McAuley 2018): a causal transformer over the newest items, trained with a softmax.

use recuse_compute::{MatrixExt, Parameters, Table, TensorRng};
use recuse_core::dataset::Histories;
use recuse_core::numeric::{Matrix, Rng};

use super::batch::{BatchSize, TrainingBatch};
use super::network::{Checkpoint, Loss, Network, TrainingConfig};
use super::softmax::SampledSoftmax;
use super::windows::WindowShape;
use crate::encoders::{HistoryEncoder, MAX_WINDOW, Transformer};

pub struct Sasrec {
    items: Table,
    transformer: Transformer,
    shape: WindowShape,
    softmax: SampledSoftmax,
}

impl Sasrec {
    pub fn new(train: &Histories, dim: i64, parameters: &mut Parameters, rng: &mut Rng) -> Self {
        Self {
            items: parameters
                .table(Matrix::from_tensor(&rng.normals(train.items() as i64, dim, 0.8 / (dim as f64).sqrt())), 0.0),
            transformer: Transformer::new(dim as usize, rng, |start| parameters.add(start)),
            shape: WindowShape::new(train, MAX_WINDOW, MAX_WINDOW),
            softmax: SampledSoftmax::new(train),
        }
    }
}

impl Network for Sasrec {
    fn config(&self) -> TrainingConfig {
        TrainingConfig {
            learning_rate: 0.004,
            batch: BatchSize::Windows { length: self.shape.length, rounds_per_pass: 2, last_passes: 2 },
        }
    }

    fn loss(&mut self, batch: TrainingBatch) -> Loss {
        let windows = self.shape.draw(batch.train, batch.users, batch.rng);
        let look_up = |rows: &[usize]| self.items.look_up(rows);
        let vectors = windows.vectors_from(0, look_up);
        let outputs = self.transformer.forward(&windows.inputs(&vectors, batch.rng));
        Loss { value: self.softmax.loss(batch, &windows, &outputs, look_up), users: windows.latest(&outputs) }
    }

    fn freeze(&self) -> Checkpoint {
        Checkpoint::following(
            self.items.values(),
            HistoryEncoder::Sasrec(self.transformer.freeze(self.shape.length).into()),
        )
    }
}
