use tch::{Device, Kind, Tensor};

use super::floats;

/// Row-major `f32` values that threads can share.
#[derive(Clone, Debug, PartialEq)]
pub struct Matrix {
    values: Vec<f32>,
    rows: usize,
    width: usize,
}

impl Matrix {
    pub fn new(rows: usize, width: usize, values: Vec<f32>) -> Self {
        assert_eq!(values.len(), rows * width, "a {rows} x {width} matrix");
        Self { values, rows, width }
    }

    pub fn zeros(rows: usize, width: usize) -> Self {
        Self::new(rows, width, vec![0.0; rows * width])
    }

    pub fn from_rows<R: AsRef<[f32]>>(width: usize, rows: impl IntoIterator<Item = R>) -> Self {
        let (mut values, mut count) = (Vec::new(), 0);
        for row in rows {
            values.extend_from_slice(row.as_ref());
            count += 1;
        }
        Self::new(count, width, values)
    }

    /// Copies a matrix, or a vector as a single row.
    pub fn from_tensor(tensor: &Tensor) -> Self {
        let tensor = tensor.detach().to_device(Device::Cpu).to_kind(Kind::Float).atleast_2d().contiguous();
        let size = tensor.size();
        let mut matrix = Self::zeros(size[0] as usize, size[1] as usize);
        if tensor.numel() > 0 {
            tensor.copy_data(&mut matrix.values, tensor.numel());
        }
        matrix
    }

    pub fn tensor(&self) -> Tensor {
        floats(&self.values).view([self.rows as i64, self.width as i64])
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn values(&self) -> &[f32] {
        &self.values
    }

    pub fn into_values(self) -> Vec<f32> {
        self.values
    }

    pub fn row(&self, row: usize) -> &[f32] {
        &self.values[row * self.width..][..self.width]
    }

    pub fn row_mut(&mut self, row: usize) -> &mut [f32] {
        &mut self.values[row * self.width..][..self.width]
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[f32]> {
        (0..self.rows).map(|row| self.row(row))
    }

    pub fn select(&self, rows: impl IntoIterator<Item = usize>) -> Self {
        Self::from_rows(self.width, rows.into_iter().map(|row| self.row(row)))
    }
}

/// Sums in a fixed order, so that the same inputs give the same bits on every call.
#[inline]
pub fn dot(left: &[f32], right: &[f32]) -> f32 {
    let ((left_blocks, left_rest), (right_blocks, right_rest)) = (left.as_chunks::<8>(), right.as_chunks::<8>());
    let mut lanes = [0.0f32; 8];
    for (a, b) in left_blocks.iter().zip(right_blocks) {
        for lane in 0..8 {
            lanes[lane] += a[lane] * b[lane];
        }
    }
    let rest: f32 = left_rest.iter().zip(right_rest).map(|(a, b)| a * b).sum();
    let [a, b, c, d, e, f, g, h] = lanes;
    ((a + e) + (c + g)) + ((b + f) + (d + h)) + rest
}
