use std::iter::zip;

use pulp::Simd;

use super::matrix::{LANES, Matrix, sum_lanes};
use super::weights::Weights;
use crate::error::Result;

/// Outputs per SIMD block.
const BLOCK: usize = 8;

/// A trained linear layer, applied to one vector at a time.
#[derive(Clone, Debug, PartialEq)]
pub struct Layer {
    weight: Matrix,
    bias: Matrix,
    /// The weights again: for each block of outputs, one entry for each input.
    blocks: Vec<[f32; BLOCK]>,
}

impl Layer {
    /// `weight` has a row for each output, and `bias` is a single row.
    pub fn new(weight: Matrix, bias: Matrix) -> Self {
        assert_eq!((bias.rows(), bias.dim()), (1, weight.rows()), "one bias for each output");
        let mut blocks = vec![[0.0; BLOCK]; weight.rows().div_ceil(BLOCK) * weight.dim()];
        for (output, row) in weight.iter().enumerate() {
            let block = &mut blocks[output / BLOCK * weight.dim()..];
            block.iter_mut().zip(row).for_each(|(entry, &value)| entry[output % BLOCK] = value);
        }
        Self { weight, bias, blocks }
    }

    pub fn weight(&self) -> &Matrix {
        &self.weight
    }

    pub fn bias(&self) -> &Matrix {
        &self.bias
    }

    pub fn outputs(&self) -> usize {
        self.weight.rows()
    }

    /// Each output has the very bits of [`dot`](super::dot) plus its bias, on any processor.
    pub fn forward(&self, input: &[f32]) -> Vec<f32> {
        let mut outputs = vec![[0.0; BLOCK]; self.outputs().div_ceil(BLOCK)];
        pulp::Arch::new().dispatch(Products { layer: self, input, outputs: &mut outputs });

        let mut outputs = outputs.into_flattened();
        outputs.truncate(self.outputs());
        outputs.iter_mut().zip(self.bias.values()).for_each(|(output, bias)| *output += bias);
        outputs
    }

    pub fn save(&self, name: &str, weights: &mut Weights) {
        weights.put(format!("{name}.weight"), self.weight.clone());
        weights.put(format!("{name}.bias"), self.bias.clone());
    }

    pub fn load(name: &str, inputs: usize, outputs: Option<usize>, weights: &mut Weights) -> Result<Self> {
        let weight = weights.take(&format!("{name}.weight"), outputs, Some(inputs))?;
        let bias = weights.take(&format!("{name}.bias"), Some(1), Some(weight.rows()))?;
        Ok(Self::new(weight, bias))
    }
}

/// The work of [`Layer::forward`], which is compiled once for each instruction set.
struct Products<'a> {
    layer: &'a Layer,
    input: &'a [f32],
    outputs: &'a mut [[f32; BLOCK]],
}

impl pulp::WithSimd for Products<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let blocks = self.layer.blocks.chunks(self.layer.weight.dim().max(1));
        for (output, block) in self.outputs.iter_mut().zip(blocks) {
            *output = products(simd, block, self.input);
        }
    }
}

#[inline(always)]
fn products(simd: impl Simd, block: &[[f32; BLOCK]], input: &[f32]) -> [f32; BLOCK] {
    let (whole_weights, rest_weights) = block.as_chunks::<LANES>();
    let (whole_inputs, rest_inputs) = input.as_chunks::<LANES>();

    let mut lanes = [[0.0; BLOCK]; LANES];
    for (weights, inputs) in whole_weights.iter().zip(whole_inputs) {
        for lane in 0..LANES {
            add_products(simd, &mut lanes[lane], &weights[lane], inputs[lane]);
        }
    }
    let mut sums = [-0.0; BLOCK];
    for (weights, &input) in rest_weights.iter().zip(rest_inputs) {
        add_products(simd, &mut sums, weights, input);
    }
    for output in 0..BLOCK {
        sums[output] += sum_lanes(|lane| lanes[lane][output]);
    }
    sums
}

/// Spelt out in vector instructions, since the compiler leaves the plain loop scalar. None is fused, to keep the bits.
#[inline(always)]
fn add_products<S: Simd>(simd: S, sums: &mut [f32; BLOCK], weights: &[f32; BLOCK], input: f32) {
    let (whole_sums, rest_sums) = S::as_mut_simd_f32s(sums);
    let (whole_weights, rest_weights) = S::as_simd_f32s(weights);
    for (sum, &weight) in zip(whole_sums, whole_weights) {
        *sum = simd.add_f32s(*sum, simd.mul_f32s(weight, simd.splat_f32s(input)));
    }
    for (sum, weight) in zip(rest_sums, rest_weights) {
        *sum += weight * input;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::{Rng, dot};

    #[test]
    fn each_output_has_the_bits_of_a_dot_product() {
        let mut rng = Rng::new(0);
        let mut random = |rows, dim| Matrix::new(rows, dim, (0..rows * dim).map(|_| rng.normal()).collect());
        for (inputs, outputs) in [(1, 1), (8, 16), (37, 13), (64, 128)] {
            let layer = Layer::new(random(outputs, inputs), random(1, outputs));
            let input = random(1, inputs).into_values();
            let expected = layer.weight.iter().zip(layer.bias.values()).map(|(row, bias)| dot(row, &input) + bias);
            assert_eq!(layer.forward(&input), expected.collect::<Vec<_>>());
        }
    }
}
