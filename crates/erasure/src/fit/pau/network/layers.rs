//! The eraser in training. It shifts `a` by `S a + MLP(a) + N e`, where `e` is noise.
//!
//! Served noise must repeat, or asking again would average it away. So when the network is frozen, `e` becomes the
//! sines of a fast random projection of `a`: a dither, which has the distribution of the noise in training.

use std::f64::consts::{SQRT_2, TAU};

use recuse_compute::{Dense, Parameters, TensorRng, identity_like};
use recuse_core::erasure::Residual;
use recuse_core::numeric::{Activation, Rng};
use tch::{Kind, Tensor};

use super::space::Space;

const HIDDEN: i64 = 128;
/// He's start, shrunk to the variance of PyTorch's default.
pub const START_GAIN: f64 = 0.41;
const START_NOISE: f64 = 0.1;
/// Rows of noise are drawn once, and then picked at random.
const NOISE_ROWS: i64 = 4096;
/// The deviation of a sine's argument, in radians. Much more would make rounding errors show in an exported graph.
const DITHER_FREQUENCY: f64 = 16.0;
/// The dither reads only the widest axes, where rounding errors are smallest.
const DITHER_AXES: i64 = 16;

pub struct Network {
    linear: Tensor,
    hidden: Dense,
    output: Dense,
    noise_weight: Tensor,
    noise: Tensor,
}

impl Network {
    /// It starts as LEACE, which removes the orthonormal columns of `concept`.
    pub fn new(concept: &Tensor, parameters: &mut Parameters, rng: &mut Rng) -> Self {
        let axes = concept.size()[0];
        Self {
            linear: parameters.add(&-concept.mm(&concept.tr())),
            hidden: parameters.dense(axes, HIDDEN, START_GAIN, rng),
            output: parameters.dense(HIDDEN, axes, 0.0, rng),
            noise_weight: parameters.add(&(identity_like(concept) * START_NOISE)),
            noise: (rng.uniforms(NOISE_ROWS * axes) * TAU).sin().view([NOISE_ROWS, axes]) * SQRT_2,
        }
    }

    /// A copy that no optimiser moves.
    pub fn detached(&self) -> Self {
        let copy = |tensor: &Tensor| tensor.detach().copy();
        let dense = |Dense { weight, bias }: &Dense| Dense { weight: copy(weight), bias: copy(bias) };
        Self {
            linear: copy(&self.linear),
            hidden: dense(&self.hidden),
            output: dense(&self.output),
            noise_weight: copy(&self.noise_weight),
            noise: self.noise.shallow_clone(),
        }
    }

    /// Moves each weight this share of the way to that of `other`.
    pub fn approach(&mut self, other: &Self, share: f64) {
        for (own, other) in std::iter::zip(self.weights(), other.weights()) {
            let _ = own.shallow_clone().lerp_(&other.detach(), share);
        }
    }

    fn weights(&self) -> [&Tensor; 6] {
        let Self { linear, hidden, output, noise_weight, .. } = self;
        [linear, &hidden.weight, &hidden.bias, &output.weight, &output.bias, noise_weight]
    }

    pub fn shifts(&self, inputs: &Tensor, rng: &mut Rng) -> Tensor {
        let noise = self.noise.index_select(0, &rng.rows(inputs.size()[0] as usize, NOISE_ROWS));
        let shifts = self.output.forward(&self.hidden.forward(inputs).silu());
        shifts.addmm(inputs, &self.linear.tr()).addmm(&noise, &self.noise_weight.tr())
    }

    pub fn freeze(&self, space: &Space, rng: &mut Rng) -> Residual {
        let axes = space.axes();
        let unbiased = |weight: Tensor| Dense { bias: Tensor::zeros([axes], (Kind::Float, weight.device())), weight };
        let read_axes = axes.min(DITHER_AXES);
        let frequencies = rng.normals(axes, read_axes, DITHER_FREQUENCY / (read_axes as f64).sqrt());
        let phases =
            Dense { weight: frequencies.pad([0, axes - read_axes], "constant", 0.0), bias: rng.uniforms(axes) * TAU };
        Residual(vec![
            space.freeze(&self.hidden, Activation::Silu, &self.output),
            space.freeze(
                &unbiased(identity_like(&self.linear)),
                Activation::Identity,
                &unbiased(self.linear.shallow_clone()),
            ),
            space.freeze(&phases, Activation::Sine, &unbiased(&self.noise_weight * SQRT_2)),
        ])
    }
}
