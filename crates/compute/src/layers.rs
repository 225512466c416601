use recuse_core::numeric::{Layer, Matrix, Rng};
use tch::nn::{self, OptimizerConfig};
use tch::{Kind, Tensor};

use super::device;
use crate::tensors::{MatrixExt, TensorRng};

/// The tensors that one optimiser updates.
pub struct Parameters(nn::VarStore);

impl Default for Parameters {
    fn default() -> Self {
        Self::new()
    }
}

impl Parameters {
    pub fn new() -> Self {
        Self(nn::VarStore::new(device()))
    }

    pub fn add(&mut self, start: &Tensor) -> Tensor {
        self.0.root().var_copy(&self.0.len().to_string(), start)
    }

    /// A layer with He's initial weights, multiplied by `gain`.
    pub fn dense(&mut self, inputs: i64, outputs: i64, gain: f64, rng: &mut Rng) -> Dense {
        let weight = self.add(&rng.normals(outputs, inputs, gain * (2.0 / inputs as f64).sqrt()));
        Dense { weight, bias: self.add(&Tensor::zeros([outputs], (Kind::Float, device()))) }
    }

    /// `other` must have been built the same way.
    pub fn copy_from(&mut self, other: &Self) {
        self.0.copy(&other.0).expect("the parameters have the same names and shapes");
    }

    /// With little momentum, as a game between two networks needs, and with decoupled weight decay.
    pub fn adam_for_games(&self, learning_rate: f64, weight_decay: f64) -> nn::Optimizer {
        nn::adamw(0.5, 0.99, weight_decay).build(&self.0, learning_rate).expect("Adam takes any positive rate")
    }

    pub fn adam(&self, learning_rate: f64, weight_decay: f64) -> nn::Optimizer {
        nn::Adam::default().wd(weight_decay).build(&self.0, learning_rate).expect("Adam takes any positive rate")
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
