use crate::error::Result;
use crate::numeric::{Activation, Mlp, Weights, add_scaled};

/// The vector plus each branch's output for it. There is at least one branch.
#[derive(Clone, Debug, PartialEq)]
pub struct Residual(pub Vec<Mlp>);

/// What the names of a branch's arrays start with.
fn prefix(branch: usize) -> String {
    if branch == 0 { String::new() } else { format!("branch_{branch}.") }
}

impl Residual {
    pub fn apply(&self, vector: &mut [f32]) {
        let shifts: Vec<_> = self.0.iter().map(|branch| branch.forward(vector)).collect();
        shifts.iter().for_each(|shift| add_scaled(vector, 1.0, shift));
    }

    pub fn is_smooth(&self) -> bool {
        self.0.iter().all(|branch| branch.activation != Activation::Sine)
    }

    pub fn save(&self) -> Weights {
        let mut weights = Weights::default();
        self.0.iter().enumerate().for_each(|(place, branch)| branch.save(&prefix(place), &mut weights));
        weights
    }

    pub fn is_in(weights: &Weights) -> bool {
        Mlp::is_in(&prefix(0), weights)
    }

    pub fn load(weights: &mut Weights, dim: usize) -> Result<Self> {
        let count = 1 + (1..).take_while(|&place| Mlp::is_in(&prefix(place), weights)).count();
        (0..count).map(|place| Mlp::load(&prefix(place), dim, Some(dim), weights)).collect::<Result<_>>().map(Self)
    }
}
