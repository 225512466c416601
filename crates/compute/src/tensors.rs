//! Between tensors and plain Rust values.

use recuse_core::numeric::{Matrix, Rng};
use tch::{Device, Kind, Tensor};

use crate::device::device;

/// Copies a [`Matrix`] to and from the device.
pub trait MatrixExt {
    /// A vector becomes a single row.
    fn from_tensor(tensor: &Tensor) -> Self;

    fn tensor(&self) -> Tensor;
}

impl MatrixExt for Matrix {
    fn from_tensor(tensor: &Tensor) -> Self {
        let tensor = tensor.detach().to_device(Device::Cpu).to_kind(Kind::Float).atleast_2d().contiguous();
        let size = tensor.size();
        let mut values = vec![0.0; tensor.numel()];
        if !values.is_empty() {
            tensor.copy_data(&mut values, tensor.numel());
        }
        Self::new(size[0] as usize, size[1] as usize, values)
    }

    fn tensor(&self) -> Tensor {
        floats(self.values()).view([self.rows() as i64, self.dim() as i64])
    }
}

pub fn floats(values: &[f32]) -> Tensor {
    Tensor::from_slice(values).to_device(device())
}

/// Row numbers as libtorch wants them.
pub fn indices(rows: impl IntoIterator<Item = usize>) -> Tensor {
    Tensor::from_slice(&rows.into_iter().map(|row| row as i64).collect::<Vec<_>>()).to_device(device())
}

/// One row for each of `classes`, and `count` columns.
pub fn one_hot(classes: &[usize], count: usize) -> Tensor {
    indices(classes.iter().copied()).one_hot(count as i64).to_kind(Kind::Float)
}

/// Random tensors from a job's own [`Rng`].
pub trait TensorRng {
    fn normals(&mut self, rows: i64, dim: i64, deviation: f64) -> Tensor;

    /// From 0 to 1.
    fn uniforms(&mut self, count: i64) -> Tensor;

    /// `count` row numbers below `bound`, with replacement.
    fn rows(&mut self, count: usize, bound: i64) -> Tensor;
}

impl TensorRng for Rng {
    fn normals(&mut self, rows: i64, dim: i64, deviation: f64) -> Tensor {
        let values: Vec<f32> = (0..rows * dim).map(|_| self.normal() * deviation as f32).collect();
        floats(&values).view([rows, dim])
    }

    fn uniforms(&mut self, count: i64) -> Tensor {
        floats(&(0..count).map(|_| self.uniform()).collect::<Vec<_>>())
    }

    fn rows(&mut self, count: usize, bound: i64) -> Tensor {
        indices((0..count).map(|_| self.below(bound as usize)))
    }
}
