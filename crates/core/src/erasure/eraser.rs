use super::noise::{Noise, NoiseKey};
use super::residual::Residual;
use crate::error::{Code, Result};
use crate::numeric::{Weights, dot};

/// The frozen part of one attribute's module, which comes before the guard.
#[derive(Clone, Debug, PartialEq)]
pub enum Eraser {
    Leace,
    Pau(Residual),
    PauPaper(Residual),
    Dp(Noise),
}

/// Stored with the weights; never renumber.
const KIND: &str = "kind";
const LEACE: u32 = 0;
const PAU: u32 = 1;
const PAU_PAPER: u32 = 2;
const DP: u32 = 3;

impl Eraser {
    pub fn is_pau(&self) -> bool {
        matches!(self, Self::Pau(_))
    }

    pub fn apply(&self, key: NoiseKey, vector: &mut [f32]) {
        match self {
            Self::Leace => {}
            Self::Pau(network) => network.apply(vector),
            Self::PauPaper(network) => {
                network.apply(vector);
                to_unit_length(vector);
            }
            Self::Dp(noise) => noise.apply(key, vector),
        }
    }

    pub fn save(&self) -> Weights {
        let (kind, mut weights) = match self {
            Self::Leace => (LEACE, Weights::default()),
            Self::Pau(network) => (PAU, network.save()),
            Self::PauPaper(network) => (PAU_PAPER, network.save()),
            Self::Dp(noise) => (DP, noise.save()),
        };
        weights.put_u32(KIND, vec![kind]);
        weights
    }

    pub fn load(mut weights: Weights, dim: usize) -> Result<Self> {
        match weights.take_u32(KIND)?[..] {
            [LEACE] => Ok(Self::Leace),
            [PAU] => Residual::load(&mut weights, dim).map(Self::Pau),
            [PAU_PAPER] => Residual::load(&mut weights, dim).map(Self::PauPaper),
            [DP] => Noise::load(&mut weights, dim).map(Self::Dp),
            _ => Err(Code::Corrupt.because("the module is of a kind that this release does not know")),
        }
    }
}

/// The paper scales each class. Serving has no label, so it takes the form that the paper calls equivalent: rows of length 1.
fn to_unit_length(vector: &mut [f32]) {
    let length = dot(vector, vector).sqrt().max(f32::MIN_POSITIVE);
    vector.iter_mut().for_each(|value| *value /= length);
}
