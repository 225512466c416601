//! A linear map that takes some directions out of a vector.

use crate::error::Result;
use crate::numeric::{Matrix, Weights, add_scaled, dot};

/// `x - proj_left' proj_right (x - mean)`.
#[derive(Clone, Debug, PartialEq)]
pub struct Projection {
    pub mean: Matrix,
    /// Each row reads how much of one direction a vector holds.
    pub proj_right: Matrix,
    /// Each row is what to take off for a unit of that reading.
    pub proj_left: Matrix,
}

impl Projection {
    pub fn apply(&self, vector: &mut [f32]) {
        let centred: Vec<f32> = vector.iter().zip(self.mean.values()).map(|(value, mean)| value - mean).collect();
        for (right, left) in self.proj_right.iter().zip(self.proj_left.iter()) {
            add_scaled(vector, -dot(right, &centred), left);
        }
    }

    pub fn save(&self) -> Weights {
        let mut weights = Weights::default();
        weights.put("mean", self.mean.clone());
        weights.put("readings", self.proj_right.clone());
        weights.put("corrections", self.proj_left.clone());
        weights
    }

    pub fn load(weights: &mut Weights, dim: usize) -> Result<Self> {
        let proj_right = weights.take("readings", None, Some(dim))?;
        Ok(Self {
            mean: weights.take("mean", Some(1), Some(dim))?,
            proj_left: weights.take("corrections", Some(proj_right.rows()), Some(dim))?,
            proj_right,
        })
    }
}
