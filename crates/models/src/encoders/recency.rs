//! `recency` as it is served: four decaying sums of the history's item vectors, a linear layer, a residual MLP and a layer norm.
//!
//! An item's [cues](super::cues) change its vector, its weight, and how far the older items fade behind it. Disliked items
//! are in no sum. Their vectors are subtracted at the end, so they can only lower the items that are like them.
//!
//! It is plain Rust, since one call into libtorch would cost more than all of it.

use std::iter::zip;

use recuse_core::dataset::{History, Input, ItemKey, MAX_DISLIKES};
use recuse_core::error::{Code, Result};
use recuse_core::numeric::{Layer, Matrix, Mlp, Weights, add_scaled, dot, is_nonzero};

use super::cues::Cues;
use crate::items::ItemVectors;

/// In each sum, an item weighs this much of the one after it, unless that one's cues say otherwise.
pub const DECAYS: [f32; SUMS] = [0.01, 0.6, 0.88, 0.99];
pub const SUMS: usize = 4;
/// Lower weights are left out. They would change nothing, and subnormal numbers are slow.
pub const MIN_WEIGHT: f32 = 1e-3;
/// A dislike keeps this share of its weight with each later like.
const DISLIKE_DECAY: f32 = 0.95;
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
    pub cues: Option<Cues>,
    /// The trained items' vectors as inputs, if they differ from those that are scored.
    pub inputs: Option<Matrix>,
    /// The factor on the dislikes. 0 for a model whose data had none.
    pub aversion: f32,
}

/// The weights of the items in one sum, newest first, scaled to length 1. `decays` are those behind each item.
pub fn fading_weights(decays: impl Iterator<Item = f32>) -> Vec<f32> {
    let products = decays.scan(1.0, |weight, decay| Some(std::mem::replace(weight, *weight * decay)));
    let mut weights: Vec<f32> = products.take_while(|&weight| weight >= MIN_WEIGHT).collect();
    let length = dot(&weights, &weights).sqrt();
    weights.iter_mut().for_each(|weight| *weight /= length);
    weights
}

/// The weights of dislikes, each given by how many likes have come after it. Together they have at most the length 1.
pub fn dislike_weights(later_likes: impl Iterator<Item = usize>) -> Vec<f32> {
    let mut weights: Vec<f32> = later_likes.map(|likes| DISLIKE_DECAY.powi(likes as i32)).collect();
    let length = dot(&weights, &weights).sqrt().max(1.0);
    weights.iter_mut().for_each(|weight| *weight /= length);
    weights
}

impl RecencyEncoder {
    /// `None` if no liked item is known.
    pub fn encode(&self, items: &impl ItemVectors, history: History) -> Option<Vec<f32>> {
        let mut likes = Vec::with_capacity(self.window);
        let mut dislikes = Vec::new();
        for input in history.backwards() {
            match items.vector_of(input.item) {
                Some(_) if input.is_liked && likes.len() == self.window => break,
                Some(vector) if input.is_liked => likes.push((input, self.input_vector(input.item).unwrap_or(vector))),
                Some(vector) if self.aversion > 0.0 && dislikes.len() < MAX_DISLIKES => {
                    dislikes.push((likes.len(), vector))
                }
                _ => {}
            }
        }
        if likes.is_empty() {
            return None;
        }

        let mut vector = self.mix.forward(&self.sums(&likes, history));
        let shift = self.network.forward(&vector);
        add_scaled(&mut vector, 1.0, &shift);
        self.normalise(&mut vector);

        for (&(_, item), weight) in zip(&dislikes, dislike_weights(dislikes.iter().map(|&(later, _)| later))) {
            add_scaled(&mut vector, -self.aversion * weight, item);
        }
        Some(vector)
    }

    fn input_vector(&self, item: ItemKey) -> Option<&[f32]> {
        let inputs = self.inputs.as_ref().filter(|inputs| item.row() < inputs.rows())?;
        Some(inputs.row(item.row())).filter(|vector| is_nonzero(vector))
    }

    /// The four sums, one after the other. `likes` are newest first.
    fn sums(&self, likes: &[(Input, &[f32])], history: History) -> Vec<f32> {
        let dim = self.norm.dim();
        let mut rows = Matrix::zeros(likes.len(), dim + 2 * SUMS);
        for (place, &(input, vector)) in likes.iter().enumerate() {
            let row = rows.row_mut(place);
            row[..dim].copy_from_slice(vector);
            self.cues.iter().for_each(|cues| cues.add_effects(input, row));
        }

        let mut sums = vec![0.0; SUMS * dim];
        for (number, sum) in sums.chunks_mut(dim).enumerate() {
            let decays = rows.iter().map(|row| DECAYS[number].powf(row[dim + number].exp()));
            for ((row, (input, _)), by_age) in zip(zip(rows.iter(), likes), fading_weights(decays)) {
                let own = history.weight(input.item) * (1.0 + row[dim + SUMS + number]);
                add_scaled(sum, own * by_age, &row[..dim]);
            }
        }
        sums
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
        self.cues.iter().for_each(|cues| cues.save(weights));
        self.inputs.iter().for_each(|inputs| weights.put("recency.inputs", inputs.clone()));
        weights.put("recency.aversion", Matrix::new(1, 1, vec![self.aversion]));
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
            cues: Cues::load(weights, dim + 2 * SUMS)?,
            inputs: weights.take_if_there("recency.inputs", None, Some(dim))?,
            aversion: weights.take_if_there("recency.aversion", Some(1), Some(1))?.map_or(0.0, |one| one.values()[0]),
        })
    }
}
