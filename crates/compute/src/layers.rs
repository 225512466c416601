use recuse_core::numeric::{Layer, Matrix, Rng};
use tch::nn::{self, OptimizerConfig};
use tch::{Kind, Tensor};

use super::device;
use crate::table::Table;
use crate::tensors::{MatrixExt, TensorRng};

/// The tensors that one optimiser updates.
pub struct Parameters {
    dense: nn::VarStore,
    /// These have an optimiser of their own.
    tables: Vec<Table>,
}

impl Default for Parameters {
    fn default() -> Self {
        Self::new()
    }
}

impl Parameters {
    pub fn new() -> Self {
        Self { dense: nn::VarStore::new(device()), tables: Vec::new() }
    }

    pub fn add(&mut self, start: &Tensor) -> Tensor {
        self.dense.root().var_copy(&self.dense.len().to_string(), start)
    }

    /// Its rows are updated by [`Self::step_tables`].
    pub fn table(&mut self, start: Matrix, weight_decay: f32) -> Table {
        let table = Table::new(start, weight_decay);
        self.tables.push(table.clone());
        table
    }

    /// Updates the rows that were looked up, once their gradients are there.
    pub fn step_tables(&self, rate: f64) {
        self.tables.iter().for_each(|table| table.step(rate as f32));
    }

    /// A layer with He's initial weights, multiplied by `gain`.
    pub fn dense(&mut self, inputs: i64, outputs: i64, gain: f64, rng: &mut Rng) -> Dense {
        let weight = self.add(&rng.normals(outputs, inputs, gain * (2.0 / inputs as f64).sqrt()));
        Dense { weight, bias: self.add(&Tensor::zeros([outputs], (Kind::Float, device()))) }
    }

    /// `other` must have been built the same way.
    pub fn copy_from(&mut self, other: &Self) {
        self.dense.copy(&other.dense).expect("the parameters have the same names and shapes");
        self.tables.iter().zip(&other.tables).for_each(|(table, other)| table.set(other.values()));
    }

    /// With little momentum, as a game between two networks needs, and with decoupled weight decay.
    pub fn adam_for_games(&self, learning_rate: f64, weight_decay: f64) -> nn::Optimizer {
        nn::adamw(0.5, 0.99, weight_decay).build(&self.dense, learning_rate).expect("Adam takes any positive rate")
    }

    pub fn adam(&self, learning_rate: f64, weight_decay: f64) -> nn::Optimizer {
        nn::Adam::default().wd(weight_decay).build(&self.dense, learning_rate).expect("Adam takes any positive rate")
    }
}

/// A linear layer in training.
pub struct Dense {
    pub weight: Tensor,
    pub bias: Tensor,
}

impl Dense {
    pub fn forward(&self, input: &Tensor) -> Tensor {
        input.linear(&self.weight, Some(&self.bias))
    }

    pub fn freeze(&self) -> Layer {
        Layer::new(Matrix::from_tensor(&self.weight), Matrix::from_tensor(&self.bias))
    }
}
