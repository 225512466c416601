use super::noise::{Noise, NoiseKey};
use super::projection::Projection;
use super::residual::Residual;
use crate::error::{Code, Result};
use crate::numeric::{Weights, dot};

/// One frozen function in an eraser.
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Projection(Projection),
    Network(Residual),
    /// Scales the vector to length 1. The paper scales each class, which needs the label, and calls this equivalent.
    UnitLength,
    Noise(Noise),
}

/// The number of a step's kind is stored with its weights; never renumber.
const KIND: &str = "kind";
const PROJECTION: u32 = 0;
const NETWORK: u32 = 1;
const UNIT_LENGTH: u32 = 2;
const NOISE: u32 = 3;

impl Step {
    pub fn apply(&self, key: NoiseKey, vector: &mut [f32]) {
        match self {
            Self::Projection(projection) => projection.apply(vector),
            Self::Network(network) => network.apply(vector),
            Self::UnitLength => {
                let length = dot(vector, vector).sqrt().max(f32::MIN_POSITIVE);
                vector.iter_mut().for_each(|value| *value /= length);
            }
            Self::Noise(noise) => noise.apply(key, vector),
        }
    }

    /// What `steps` make of `base`, one after another.
    pub fn apply_all(steps: &[Self], key: NoiseKey, base: &[f32]) -> Vec<f32> {
        let mut vector = base.to_vec();
        steps.iter().for_each(|step| step.apply(key, &mut vector));
        vector
    }

    pub(super) fn save(&self) -> Weights {
        let (kind, mut weights) = match self {
            Self::Projection(projection) => (PROJECTION, projection.save()),
            Self::Network(network) => (NETWORK, network.save()),
            Self::UnitLength => (UNIT_LENGTH, Weights::default()),
            Self::Noise(noise) => (NOISE, noise.save()),
        };
        weights.put_u32(KIND, vec![kind]);
        weights
    }

    pub(super) fn load(mut weights: Weights, dim: usize) -> Result<Self> {
        match weights.take_u32(KIND)?[..] {
            [PROJECTION] => Projection::load(&mut weights, dim).map(Self::Projection),
            [NETWORK] => Residual::load(&mut weights, dim).map(Self::Network),
            [UNIT_LENGTH] => Ok(Self::UnitLength),
            [NOISE] => Noise::load(&mut weights, dim).map(Self::Noise),
            _ => Err(Code::Corrupt.because("the eraser has a step of a kind that this release does not know")),
        }
    }
}
