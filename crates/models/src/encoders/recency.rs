//! `recency` as it is served: four decaying sums of the history's item vectors, a linear layer, a residual MLP and a layer norm.
//!
//! It is plain Rust, since one call into libtorch would cost more than all of it.

use recuse_core::error::{Code, Result};
use recuse_core::numeric::{Layer, Matrix, Mlp, Weights, add_scaled, dot};

/// In each sum, an item weighs this much of the one after it.
pub const DECAYS: [f32; 4] = [0.01, 0.6, 0.88, 0.99];
/// Lower weights are left out. They would change nothing, and subnormal numbers are slow.
const MIN_WEIGHT: f32 = 1e-3;
/// libtorch's default.
const NORM_EPSILON: f32 = 1e-5;

#[derive(Clone, Debug, PartialEq)]
pub struct RecencyEncoder {
    /// How many of the newest items it reads.
    pub window: usize,
    pub mix: Layer,
    pub network: Mlp,
    /// The layer norm's gains, then its biases.
    pub norm: Matrix,
}

impl RecencyEncoder {
    /// The weights of the newest `count` items in one sum, newest first, scaled to length 1.
    pub fn weights(decay: f32, count: usize) -> Vec<f32> {
        let powers = std::iter::successors(Some(1.0), |weight| Some(weight * decay));
        let mut weights: Vec<f32> = powers.take_while(|&weight| weight >= MIN_WEIGHT).take(count).collect();
        let length = dot(&weights, &weights).sqrt();
        weights.iter_mut().for_each(|weight| *weight /= length);
        weights
    }

    /// `items` are vectors with their weights, oldest first, and not empty.
    pub fn encode(&self, items: &[(&[f32], f32)]) -> Vec<f32> {
        let dim = self.norm.dim();
        let mut sums = vec![0.0; DECAYS.len() * dim];
        for (sum, decay) in sums.chunks_mut(dim).zip(DECAYS) {
            let weights = Self::weights(decay, items.len().min(self.window));
            items.iter().rev().zip(weights).for_each(|(&(item, own), by_age)| add_scaled(sum, own * by_age, item));
        }

        let mut vector = self.mix.forward(&sums);
        let shift = self.network.forward(&vector);
        add_scaled(&mut vector, 1.0, &shift);
        self.normalise(&mut vector);
        vector
    }

    fn normalise(&self, vector: &mut [f32]) {
        let count = vector.len() as f32;
        let mean = vector.iter().sum::<f32>() / count;
        vector.iter_mut().for_each(|value| *value -= mean);
        let deviation = (dot(vector, vector) / count + NORM_EPSILON).sqrt();
        for ((value, gain), bias) in vector.iter_mut().zip(self.norm.row(0)).zip(self.norm.row(1)) {
            *value = *value / deviation * gain + bias;
        }
    }

    pub fn is_in(weights: &Weights) -> bool {
        weights.has("recency.window")
    }

    pub fn save(&self, weights: &mut Weights) {
        weights.put_u32("recency.window", vec![self.window as u32]);
        self.mix.save("recency.mix", weights);
        self.network.save("recency.", weights);
        weights.put("recency.norm", self.norm.clone());
    }

    pub fn load(weights: &mut Weights, dim: usize) -> Result<Self> {
        let [window] = weights.take_u32("recency.window")?[..] else {
            return Err(Code::Corrupt.because("the model's window is not one number"));
        };
        Ok(Self {
            window: window as usize,
            mix: Layer::load("recency.mix", DECAYS.len() * dim, Some(dim), weights)?,
            network: Mlp::load("recency.", dim, Some(dim), weights)?,
            norm: weights.take("recency.norm", Some(2), Some(dim))?,
        })
    }
}
