//! SASRec's causal transformer, which libtorch runs for training and for serving alike.

use std::sync::{Mutex, PoisonError};

use recuse_compute::{MatrixExt, TensorRng, floats, indices};
use recuse_core::error::{Code, Result};
use recuse_core::numeric::{Matrix, Rng, Weights, add_scaled};
use tch::Tensor;

pub const MAX_WINDOW: usize = 50;
const BLOCKS: usize = 2;
/// For each head, how much less it attends to an item for each step back (ALiBi, Press et al. 2022).
/// Learning from the positions alone that recent items matter takes most of a short training.
const SLOPES: [f32; 2] = [0.3, 0.04];
/// On the output. With 1, the first scores lie too far apart.
const OUTPUT_GAIN: f64 = 0.5;

/// Each is a matrix. A linear layer's last row is its bias, and a layer norm has its gains and then its biases.
pub struct Transformer(Vec<Tensor>);

#[derive(Clone, Copy)]
enum Part {
    Positions,
    Norm,
    /// Its inputs and outputs, in multiples of the dimension.
    Linear(usize, usize),
}

/// Attention's norm, its queries, keys and values, and its output; then the MLP's norm and its two layers.
const BLOCK: [Part; 6] =
    [Part::Norm, Part::Linear(1, 3), Part::Linear(1, 1), Part::Norm, Part::Linear(1, 2), Part::Linear(2, 1)];

fn parts() -> impl Iterator<Item = Part> {
    [Part::Positions, Part::Norm].into_iter().chain([BLOCK; BLOCKS].into_iter().flatten())
}

impl Part {
    fn shape(self, dim: usize) -> (usize, usize) {
        match self {
            Self::Positions => (MAX_WINDOW, dim),
            Self::Norm => (2, dim),
            Self::Linear(inputs, outputs) => (inputs * dim + 1, outputs * dim),
        }
    }

    fn start(self, dim: usize, rng: &mut Rng) -> Tensor {
        let (rows, columns) = self.shape(dim);
        match self {
            Self::Positions => rng.normals(rows as i64, columns as i64, 0.02),
            Self::Norm => Matrix::new(rows, columns, [vec![1.0; dim], vec![0.0; dim]].concat()).tensor(),
            // The variance of PyTorch's default.
            Self::Linear(..) => rng.normals(rows as i64, columns as i64, (3.0 * rows as f64).sqrt().recip()),
        }
    }
}

fn linear(inputs: &Tensor, layer: &Tensor) -> Tensor {
    inputs.linear(&layer.slice(0, 0, -1, 1).tr(), Some(layer.get(-1)))
}

pub fn layer_norm(inputs: &Tensor, norm: &Tensor) -> Tensor {
    inputs.layer_norm([norm.size()[1]], Some(norm.get(0)), Some(norm.get(1)), 1e-5, false)
}

/// heads x positions x positions: each position sees itself and those before it. An odd dimension gets one head.
fn attention_bias(length: usize, dim: usize) -> Tensor {
    let slopes = if dim.is_multiple_of(SLOPES.len()) { &SLOPES[..] } else { &SLOPES[..1] };
    let row = |slope: f32, own: usize| {
        (0..length).map(move |other| own.checked_sub(other).map_or(f32::NEG_INFINITY, |back| -slope * back as f32))
    };
    let biases = slopes.iter().flat_map(|&slope| (0..length).flat_map(move |own| row(slope, own)));
    floats(&biases.collect::<Vec<_>>()).view([1, -1, length as i64, length as i64])
}

fn attend(queries_keys_values: &Tensor, bias: &Tensor) -> Tensor {
    let size = queries_keys_values.size();
    let heads = bias.size()[1];
    let parts = queries_keys_values.view([size[0], size[1], 3, heads, -1]).permute([2, 0, 3, 1, 4]).unbind(0);
    let mixed =
        Tensor::scaled_dot_product_attention(&parts[0], &parts[1], &parts[2], Some(bias), 0.0, false, None, false);
    mixed.transpose(1, 2).flatten(2, 3)
}

impl Transformer {
    /// `track` is given each part's random start.
    pub fn new(dim: usize, rng: &mut Rng, mut track: impl FnMut(&Tensor) -> Tensor) -> Self {
        Self(parts().map(|part| track(&part.start(dim, rng))).collect())
    }

    /// From windows x positions x dim to the user's vector after each position.
    pub fn forward(&self, items: &Tensor) -> Tensor {
        let [positions, last_norm, blocks @ ..] = &self.0[..] else { unreachable!("it is made from `parts`") };
        let bias = attention_bias(items.size()[1] as usize, items.size()[2] as usize);
        let mut hidden = items * (items.size()[2] as f64).sqrt() + positions.narrow(0, 0, items.size()[1]);
        for [attention_norm, attention_in, attention_out, mlp_norm, mlp_in, mlp_out] in blocks.as_chunks().0 {
            hidden = linear(&attend(&linear(&layer_norm(&hidden, attention_norm), attention_in), &bias), attention_out)
                + hidden;
            hidden = linear(&linear(&layer_norm(&hidden, mlp_norm), mlp_in).relu(), mlp_out) + hidden;
        }
        layer_norm(&hidden, last_norm) * OUTPUT_GAIN
    }

    pub fn freeze(&self, window: usize) -> TransformerEncoder {
        TransformerEncoder::new(self.0.iter().map(Matrix::from_tensor).collect(), window)
    }
}

pub struct TransformerEncoder {
    /// How many of the newest items it reads.
    window: usize,
    stored: Vec<Matrix>,
    /// A `Tensor` is not `Sync`. The lock is held only to take new handles; the data is never written.
    tensors: Mutex<Transformer>,
}

impl TransformerEncoder {
    fn new(stored: Vec<Matrix>, window: usize) -> Self {
        Self { window, tensors: Mutex::new(Transformer(stored.iter().map(Matrix::tensor).collect())), stored }
    }

    /// A row for each history, which is its items' vectors and weights, oldest first, and not empty.
    pub fn encode(&self, histories: &[Vec<(&[f32], f32)>]) -> Matrix {
        let windows: Vec<_> = histories.iter().map(|items| &items[items.len().saturating_sub(self.window)..]).collect();
        let longest = windows.iter().map(|items| items.len()).max().unwrap_or(1);
        let dim = self.stored[0].dim();

        // No position sees the padding after it.
        let mut padded = Matrix::zeros(windows.len() * longest, dim);
        for (row, items) in windows.iter().enumerate() {
            for (place, &(vector, weight)) in items.iter().enumerate() {
                add_scaled(padded.row_mut(row * longest + place), weight, vector);
            }
        }
        let inputs = padded.tensor().view([-1, longest as i64, dim as i64]);
        let ends = indices(windows.iter().enumerate().map(|(row, items)| row * longest + items.len() - 1));
        Matrix::from_tensor(&self.handles().forward(&inputs).flatten(0, 1).index_select(0, &ends))
    }

    fn handles(&self) -> Transformer {
        Transformer(
            self.tensors.lock().unwrap_or_else(PoisonError::into_inner).0.iter().map(Tensor::shallow_clone).collect(),
        )
    }

    pub fn is_in(weights: &Weights) -> bool {
        weights.has("sasrec.window")
    }

    pub fn save(&self, weights: &mut Weights) {
        weights.put_u32("sasrec.window", vec![self.window as u32]);
        self.stored.iter().enumerate().for_each(|(place, part)| weights.put(format!("sasrec.{place}"), part.clone()));
    }

    pub fn load(weights: &mut Weights, dim: usize) -> Result<Self> {
        let window = match weights.take_u32("sasrec.window")?[..] {
            [window] if (1..=MAX_WINDOW).contains(&(window as usize)) => window as usize,
            _ => return Err(Code::Corrupt.because(format!("the model's window is not from 1 to {MAX_WINDOW}"))),
        };
        let take = |(place, part): (usize, Part)| {
            let (rows, columns) = part.shape(dim);
            weights.take(&format!("sasrec.{place}"), Some(rows), Some(columns))
        };
        Ok(Self::new(parts().enumerate().map(take).collect::<Result<_>>()?, window))
    }
}

impl PartialEq for TransformerEncoder {
    fn eq(&self, other: &Self) -> bool {
        self.window == other.window && self.stored == other.stored
    }
}

impl std::fmt::Debug for TransformerEncoder {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("TransformerEncoder(..)")
    }
}
