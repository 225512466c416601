/// Row-major `f32` values that threads can share.
#[derive(Clone, Debug, PartialEq)]
pub struct Matrix {
    values: Vec<f32>,
    rows: usize,
    dim: usize,
}

impl Matrix {
    pub fn new(rows: usize, dim: usize, values: Vec<f32>) -> Self {
        assert_eq!(values.len(), rows * dim, "a {rows} x {dim} matrix");
        Self { values, rows, dim }
    }

    pub fn zeros(rows: usize, dim: usize) -> Self {
        Self::new(rows, dim, vec![0.0; rows * dim])
    }

    pub fn from_rows<R: AsRef<[f32]>>(dim: usize, rows: impl IntoIterator<Item = R>) -> Self {
        let mut values = Vec::new();
        let mut count = 0;
        for row in rows {
            values.extend_from_slice(row.as_ref());
            count += 1;
        }
        Self::new(count, dim, values)
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn dim(&self) -> usize {
        self.dim
    }

    pub fn values(&self) -> &[f32] {
        &self.values
    }

    pub fn into_values(self) -> Vec<f32> {
        self.values
    }

    pub fn row(&self, row: usize) -> &[f32] {
        &self.values[row * self.dim..][..self.dim]
    }

    pub fn row_mut(&mut self, row: usize) -> &mut [f32] {
        &mut self.values[row * self.dim..][..self.dim]
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[f32]> {
        (0..self.rows).map(|row| self.row(row))
    }

    pub fn transposed(&self) -> Self {
        let columns = (0..self.dim).flat_map(|column| self.iter().map(move |row| row[column]));
        Self::new(self.dim, self.rows, columns.collect())
    }

    pub fn select(&self, rows: impl IntoIterator<Item = usize>) -> Self {
        Self::from_rows(self.dim, rows.into_iter().map(|row| self.row(row)))
    }
}

/// A dot product keeps this many running sums.
pub(super) const LANES: usize = 8;

/// Sums in a fixed order, so that the same inputs give the same bits on every call.
#[inline]
pub fn dot(left: &[f32], right: &[f32]) -> f32 {
    let (left_blocks, left_rest) = left.as_chunks::<LANES>();
    let (right_blocks, right_rest) = right.as_chunks::<LANES>();
    let mut lanes = [0.0f32; LANES];
    for (a, b) in left_blocks.iter().zip(right_blocks) {
        for lane in 0..LANES {
            lanes[lane] += a[lane] * b[lane];
        }
    }
    let rest: f32 = left_rest.iter().zip(right_rest).map(|(a, b)| a * b).sum();
    sum_lanes(|lane| lanes[lane]) + rest
}

#[inline(always)]
pub(super) fn sum_lanes(lane: impl Fn(usize) -> f32) -> f32 {
    ((lane(0) + lane(4)) + (lane(2) + lane(6))) + ((lane(1) + lane(5)) + (lane(3) + lane(7)))
}

/// `sum += factor * vector`.
#[inline]
pub fn add_scaled(sum: &mut [f32], factor: f32, vector: &[f32]) {
    sum.iter_mut().zip(vector).for_each(|(sum, value)| *sum += factor * value);
}

/// A row of zeros stands for a user or an item that a model does not know.
pub fn is_nonzero(vector: &[f32]) -> bool {
    vector.iter().any(|&value| value != 0.0)
}
