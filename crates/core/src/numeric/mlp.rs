use strum::VariantArray;

use super::layer::Layer;
use super::weights::Weights;
use crate::error::Result;

/// A trained network with one hidden layer, applied to one vector at a time.
#[derive(Clone, Debug, PartialEq)]
pub struct Mlp {
    pub hidden: Layer,
    pub activation: Activation,
    pub output: Layer,
}

/// Each but `Relu` is stored as a flag with its name.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Activation {
    Relu,
    Silu,
    Identity,
    Sine,
}

impl Mlp {
    pub fn forward(&self, input: &[f32]) -> Vec<f32> {
        let mut hidden = self.hidden.forward(input);
        match self.activation {
            Activation::Relu => hidden.iter_mut().for_each(|unit| *unit = unit.max(0.0)),
            Activation::Silu => hidden.iter_mut().for_each(|unit| *unit /= 1.0 + (-*unit).exp()),
            Activation::Identity => {}
            Activation::Sine => hidden.iter_mut().for_each(|unit| *unit = unit.sin()),
        }
        self.output.forward(&hidden)
    }

    /// The names of its arrays start with `prefix`.
    pub fn save(&self, prefix: &str, weights: &mut Weights) {
        self.hidden.save(&format!("{prefix}hidden"), weights);
        self.output.save(&format!("{prefix}output"), weights);
        if self.activation != Activation::Relu {
            weights.put_flag(&format!("{prefix}{}", self.activation), true);
        }
    }

    pub fn is_in(prefix: &str, weights: &Weights) -> bool {
        weights.has(&format!("{prefix}hidden.weight"))
    }

    pub fn load(prefix: &str, inputs: usize, outputs: Option<usize>, weights: &mut Weights) -> Result<Self> {
        let hidden = Layer::load(&format!("{prefix}hidden"), inputs, None, weights)?;
        let output = Layer::load(&format!("{prefix}output"), hidden.outputs(), outputs, weights)?;
        let flagged = Activation::VARIANTS.iter().find(|activation| weights.has(&format!("{prefix}{activation}")));
        let activation = flagged.copied().unwrap_or(Activation::Relu);
        Ok(Self { hidden, activation, output })
    }
}
