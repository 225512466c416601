use tch::nn::{self, OptimizerConfig};
use tch::{Kind, Tensor};

use super::{Draws, Matrix, Weights, device, dot};
use crate::error::Result;

/// The tensors that one optimiser updates.
pub struct Parameters(nn::VarStore);

impl Parameters {
    pub fn new() -> Self {
        Self(nn::VarStore::new(device()))
    }

    pub fn add(&mut self, start: &Tensor) -> Tensor {
        self.0.root().var_copy(&self.0.len().to_string(), start)
    }

    /// A layer with He's initial weights, multiplied by `gain`.
    pub fn dense(&mut self, inputs: i64, outputs: i64, gain: f64, draws: &mut Draws) -> Dense {
        let weight = self.add(&draws.normals(outputs, inputs, gain * (2.0 / inputs as f64).sqrt()));
        Dense { weight, bias: self.add(&Tensor::zeros([outputs], (Kind::Float, device()))) }
    }

    /// `other` must have been built the same way.
    pub fn copy_from(&mut self, other: &Self) {
        self.0.copy(&other.0).expect("the parameters have the same names and shapes");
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
        Layer { weight: Matrix::from_tensor(&self.weight), bias: Matrix::from_tensor(&self.bias) }
    }
}

/// A trained linear layer, applied to one vector at a time.
#[derive(Clone, Debug, PartialEq)]
pub struct Layer {
    weight: Matrix,
    bias: Matrix,
}

impl Layer {
    pub fn outputs(&self) -> usize {
        self.weight.rows()
    }

    pub fn forward(&self, input: &[f32]) -> Vec<f32> {
        self.weight.iter().zip(self.bias.values()).map(|(row, bias)| dot(row, input) + bias).collect()
    }

    pub fn save(&self, name: &str, weights: &mut Weights) {
        weights.put(format!("{name}.weight"), self.weight.clone());
        weights.put(format!("{name}.bias"), self.bias.clone());
    }

    pub fn load(name: &str, inputs: usize, outputs: Option<usize>, weights: &mut Weights) -> Result<Self> {
        let weight = weights.take(&format!("{name}.weight"), outputs, Some(inputs))?;
        let bias = weights.take(&format!("{name}.bias"), Some(1), Some(weight.rows()))?;
        Ok(Self { weight, bias })
    }
}
