use recuse_compute::{Dense, Parameters};
use recuse_core::erasure::Residual;
use recuse_core::numeric::{Activation, Mlp, Rng};
use tch::Tensor;

const HIDDEN: i64 = 64;

/// The network of `pau-paper`, `x + MLP(x)`, in training. It starts as the identity, so scores start where they were.
pub struct ResidualFitter {
    hidden: Dense,
    output: Dense,
}

impl ResidualFitter {
    pub fn new(dim: i64, parameters: &mut Parameters, rng: &mut Rng) -> Self {
        Self { hidden: parameters.dense(dim, HIDDEN, 0.4, rng), output: parameters.dense(HIDDEN, dim, 0.0, rng) }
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
        Residual(vec![Mlp { hidden: hidden.freeze(), activation: Activation::Relu, output: output.freeze() }])
    }
}

#[cfg(test)]
mod tests {
    use recuse_compute::{MatrixExt, TensorRng};
    use recuse_core::numeric::Matrix;

    use super::*;

    #[test]
    fn the_frozen_network_computes_what_libtorch_does() {
        let mut rng = Rng::new(5);
        let mut parameters = Parameters::new();
        let hidden = parameters.dense(11, HIDDEN, 1.0, &mut rng);
        let fitter = ResidualFitter {
            hidden: Dense { bias: rng.normals(1, HIDDEN, 1.0).view(-1), ..hidden },
            output: Dense { weight: rng.normals(11, HIDDEN, 0.2), bias: rng.normals(1, 11, 1.0).view(-1) },
        };
        let inputs = rng.normals(20, 11, 2.0);
        let mean = rng.normals(1, 11, 1.0);
        let scale = rng.normals(1, 11, 0.3).exp();
        let expected = fitter.forward(&((&inputs - &mean) / &scale)) * &scale + &mean;
        let frozen = fitter.freeze(&mean, &scale);
        let mut found = Matrix::from_tensor(&inputs);
        (0..20).for_each(|row| frozen.apply(found.row_mut(row)));
        assert!(found.tensor().allclose(&expected, 1e-4, 1e-4, false));
    }
}
