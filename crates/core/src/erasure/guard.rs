//! The last step of every erasure: one LEACE projection for all the attributes that cover a user.

use crate::error::Result;
use crate::numeric::{Matrix, Weights, dot};

/// `x - proj_left' proj_right (x - mean)`.
#[derive(Clone, Debug, PartialEq)]
pub struct Guard {
    pub mean: Matrix,
    /// Each row reads how much of one concept direction a vector holds.
    pub proj_right: Matrix,
    /// Each row is what to take off for a unit of that.
    pub proj_left: Matrix,
    /// Whether an attribute had more classes than the guard may spend directions on.
    pub capped: bool,
}

impl Guard {
    pub fn apply(&self, vector: &mut [f32]) {
        let centred: Vec<f32> = vector.iter().zip(self.mean.values()).map(|(value, mean)| value - mean).collect();
        for (right, left) in self.proj_right.iter().zip(self.proj_left.iter()) {
            let amount = dot(right, &centred);
            vector.iter_mut().zip(left).for_each(|(value, step)| *value -= amount * step);
        }
    }

    pub fn save(&self) -> Weights {
        let mut weights = Weights::default();
        weights.put("mean", self.mean.clone());
        weights.put("readings", self.proj_right.clone());
        weights.put("corrections", self.proj_left.clone());
        weights.put_flag("capped", self.capped);
        weights
    }

    pub fn load(mut weights: Weights, dim: usize) -> Result<Self> {
        let proj_right = weights.take("readings", None, Some(dim))?;
        Ok(Self {
            mean: weights.take("mean", Some(1), Some(dim))?,
            proj_left: weights.take("corrections", Some(proj_right.rows()), Some(dim))?,
            proj_right,
            capped: weights.take_flag("capped")?,
        })
    }
}
