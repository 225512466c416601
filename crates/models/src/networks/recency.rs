//! `recency` in training. `encoders/recency.rs` describes it, and serves it.

use recuse_compute::{Dense, MatrixExt, Parameters, TensorRng, floats, identity_like};
use recuse_core::dataset::Histories;
use recuse_core::numeric::{Activation, Matrix, Mlp, Rng};
use tch::Tensor;

use super::batch::{BatchSize, TrainingBatch};
use super::network::{Checkpoint, Loss, Network, TrainingConfig};
use super::softmax::SampledSoftmax;
use super::windows::WindowShape;
use crate::encoders::{DECAYS, HistoryEncoder, MAX_CONTEXT, RecencyEncoder, layer_norm};

/// On ML-1M, older items make the lists no better, and the vectors tell far more about their user.
const MAX_WINDOW: usize = 40;

pub struct Recency {
    /// An item has one vector, as an input and as an output. With sparse data, two would each learn too little.
    items: Tensor,
    mix: Dense,
    hidden: Dense,
    output: Dense,
    norm: Tensor,
    shape: WindowShape,
    /// A row for each position and decay, and a column for each position.
    decays: Tensor,
    softmax: SampledSoftmax,
}

impl Recency {
    pub fn new(train: &Histories, dim: i64, parameters: &mut Parameters, rng: &mut Rng) -> Self {
        let shape = WindowShape::new(train, MAX_WINDOW, MAX_CONTEXT);
        let ones = floats(&vec![1.0; dim as usize]);
        // It starts as the mean of the sums, so a user starts near their own items.
        let mean = identity_like(&ones).repeat([1, DECAYS.len() as i64]) / (DECAYS.len() as f64).sqrt();
        Self {
            items: parameters.add(&rng.normals(train.items() as i64, dim, 0.8 / (dim as f64).sqrt())),
            mix: Dense { weight: parameters.add(&mean), bias: parameters.add(&ones.zeros_like()) },
            hidden: parameters.dense(dim, dim, 0.4, rng),
            output: parameters.dense(dim, dim, 0.0, rng),
            norm: parameters.add(&Tensor::stack(&[&ones, &ones.zeros_like()], 0)),
            decays: decay_matrix(shape.length).tensor(),
            softmax: SampledSoftmax::new(train),
            shape,
        }
    }

    /// The user's vector after each position.
    fn forward(&self, inputs: &Tensor) -> Tensor {
        let size = inputs.size();
        let decayed = self.decays.expand([size[0], -1, -1], false).bmm(inputs).view([size[0], size[1], -1]);
        let mixed = self.mix.forward(&decayed);
        layer_norm(&(self.output.forward(&self.hidden.forward(&mixed).relu()) + mixed), &self.norm)
    }

    fn encoder(&self) -> RecencyEncoder {
        let network = Mlp { hidden: self.hidden.freeze(), activation: Activation::Relu, output: self.output.freeze() };
        RecencyEncoder {
            window: self.shape.length,
            mix: self.mix.freeze(),
            network,
            norm: Matrix::from_tensor(&self.norm),
        }
    }
}

fn decay_matrix(length: usize) -> Matrix {
    let mut matrix = Matrix::zeros(length * DECAYS.len(), length);
    for row in 0..matrix.rows() {
        let read = row / DECAYS.len() + 1;
        let weights = RecencyEncoder::weights(DECAYS[row % DECAYS.len()], read);
        matrix.row_mut(row)[..read].iter_mut().rev().zip(weights).for_each(|(cell, weight)| *cell = weight);
    }
    matrix
}

impl Network for Recency {
    fn config(&self) -> TrainingConfig {
        TrainingConfig {
            learning_rate: 0.005,
            batch: BatchSize::Windows { length: self.shape.length, rounds_per_pass: 8 },
        }
    }

    fn loss(&mut self, batch: TrainingBatch) -> Loss {
        let windows = self.shape.draw(batch.train, batch.users, batch.rng);
        let vectors = windows.look_up(&self.items);
        let outputs = self.forward(&windows.inputs(&vectors, batch.rng));
        Loss {
            value: self.softmax.loss(batch, &windows, [&self.items, &vectors, &outputs]),
            users: windows.latest(&outputs),
        }
    }

    fn freeze(&self) -> Checkpoint {
        Checkpoint::following(&self.items, HistoryEncoder::Recency(self.encoder().into()))
    }
}

#[cfg(test)]
mod tests {
    use recuse_core::dataset::ItemKey;

    use super::*;
    use crate::networks::windows::Windows;

    #[test]
    fn a_served_vector_is_the_one_that_was_trained() {
        let history: Vec<ItemKey> = (0..60).map(ItemKey).collect();
        let mut parameters = Parameters::new();
        let mut rng = Rng::new(0);
        let network = Recency::new(&Histories::new(vec![history.clone(); 2], 60), 6, &mut parameters, &mut rng);
        let network =
            Recency { output: parameters.dense(6, 6, 1.0, &mut rng), norm: rng.normals(2, 6, 1.0), ..network };
        let table = Matrix::from_tensor(&network.items);

        for (start, end) in [(0, 2), (0, 9), (19, 60)] {
            let windows = Windows {
                length: network.shape.length,
                items: vec![history[start..end].to_vec()],
                weights: Vec::new(),
            };
            let trained = windows.latest(&network.forward(&windows.look_up(&network.items).slice(1, 0, -1, 1)));
            let served =
                network.encoder().encode(&table.iter().take(end - 1).map(|row| (row, 1.0)).collect::<Vec<_>>());
            assert!(floats(&served).allclose(&trained.view(-1), 1e-4, 1e-4, false), "{start} to {end}");
        }
    }
}
