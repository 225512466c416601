use tch::Tensor;

use crate::error::Result;
use crate::numeric::{Dense, Draws, Layer, Parameters, Weights};

const HIDDEN: i64 = 64;

/// `x + MLP(x)` in training. It starts as the identity, so scores start where they were.
pub struct ResidualFitter {
    hidden: Dense,
    output: Dense,
}

impl ResidualFitter {
    pub fn new(width: i64, parameters: &mut Parameters, draws: &mut Draws) -> Self {
        Self {
            hidden: parameters.dense(width, HIDDEN, 0.4, draws),
            output: parameters.dense(HIDDEN, width, 0.0, draws),
        }
    }

    pub fn forward(&self, input: &Tensor) -> Tensor {
        input + self.output.forward(&self.hidden.forward(input).relu())
    }

    /// For a network that was trained on `(x - mean) / scale`, one that works on `x` itself.
    pub fn freeze(&self, mean: &Tensor, scale: &Tensor) -> Residual {
        let weight = &self.hidden.weight / scale;
        let hidden = Dense { bias: &self.hidden.bias - weight.mv(&mean.view(-1)), weight };
        let output =
            Dense { weight: &self.output.weight * scale.view([-1, 1]), bias: &self.output.bias * scale.view(-1) };
        Residual { hidden: hidden.freeze(), output: output.freeze() }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Residual {
    hidden: Layer,
    output: Layer,
}

impl Residual {
    pub fn apply(&self, vector: &mut [f32]) {
        let mut hidden = self.hidden.forward(vector);
        hidden.iter_mut().for_each(|unit| *unit = unit.max(0.0));
        vector.iter_mut().zip(self.output.forward(&hidden)).for_each(|(value, shift)| *value += shift);
    }

    pub fn save(&self) -> Weights {
        let mut weights = Weights::default();
        self.hidden.save("hidden", &mut weights);
        self.output.save("output", &mut weights);
        weights
    }

    pub fn load(weights: &mut Weights, width: usize) -> Result<Self> {
        let hidden = Layer::load("hidden", width, None, weights)?;
        Ok(Self { output: Layer::load("output", hidden.outputs(), Some(width), weights)?, hidden })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::Matrix;

    #[test]
    fn the_frozen_network_computes_what_libtorch_does() {
        let (mut draws, mut parameters) = (Draws::new(5), Parameters::new());
        let hidden = parameters.dense(11, HIDDEN, 1.0, &mut draws);
        let fitter = ResidualFitter {
            hidden: Dense { bias: draws.normals(1, HIDDEN, 1.0).view(-1), ..hidden },
            output: Dense { weight: draws.normals(11, HIDDEN, 0.2), bias: draws.normals(1, 11, 1.0).view(-1) },
        };
        let (inputs, mean, scale) =
            (draws.normals(20, 11, 2.0), draws.normals(1, 11, 1.0), draws.normals(1, 11, 0.3).exp());
        let expected = fitter.forward(&((&inputs - &mean) / &scale)) * &scale + &mean;
        let (frozen, mut found) = (fitter.freeze(&mean, &scale), Matrix::from_tensor(&inputs));
        (0..20).for_each(|row| frozen.apply(found.row_mut(row)));
        assert!(found.tensor().allclose(&expected, 1e-4, 1e-4, false));
    }
}
