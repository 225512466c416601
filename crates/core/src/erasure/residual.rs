use crate::error::Result;
use crate::numeric::{Layer, Weights};

/// `x + MLP(x)`, with one hidden layer.
#[derive(Clone, Debug, PartialEq)]
pub struct Residual {
    pub hidden: Layer,
    pub output: Layer,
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

    pub fn load(weights: &mut Weights, dim: usize) -> Result<Self> {
        let hidden = Layer::load("hidden", dim, None, weights)?;
        Ok(Self { output: Layer::load("output", hidden.outputs(), Some(dim), weights)?, hidden })
    }
}
