use crate::error::Result;
use crate::numeric::{Mlp, Weights};

/// `x + MLP(x)`.
#[derive(Clone, Debug, PartialEq)]
pub struct Residual(pub Mlp);

impl Residual {
    pub fn apply(&self, vector: &mut [f32]) {
        let shifts = self.0.forward(vector);
        vector.iter_mut().zip(shifts).for_each(|(value, shift)| *value += shift);
    }

    pub fn save(&self) -> Weights {
        let mut weights = Weights::default();
        self.0.save("", &mut weights);
        weights
    }

    pub fn is_in(weights: &Weights) -> bool {
        weights.has("hidden.weight")
    }

    pub fn load(weights: &mut Weights, dim: usize) -> Result<Self> {
        Mlp::load("", dim, Some(dim), weights).map(Self)
    }
}
