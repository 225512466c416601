use super::matrix::{Matrix, dot};
use super::weights::Weights;
use crate::error::Result;

/// A trained linear layer, applied to one vector at a time.
#[derive(Clone, Debug, PartialEq)]
pub struct Layer {
    weight: Matrix,
    bias: Matrix,
}

impl Layer {
    /// `weight` has a row for each output, and `bias` is a single row.
    pub fn new(weight: Matrix, bias: Matrix) -> Self {
        assert_eq!((bias.rows(), bias.dim()), (1, weight.rows()), "one bias for each output");
        Self { weight, bias }
    }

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
