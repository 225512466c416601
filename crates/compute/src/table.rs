//! A table of vectors in training, of which a step reads and updates only a few rows.
//!
//! The optimiser is RMSprop with one running mean for each row. That mean also decays over the steps that pass the row by,
//! so a row moves about as far as under Adam on the whole table, whose momentum only spreads each move over later steps.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use recuse_core::numeric::{Matrix, add_scaled, dot};
use tch::Tensor;

use crate::tensors::MatrixExt;

/// The share of the running mean of squared gradients that a step keeps.
const MEMORY: f32 = 0.999;
const EPSILON: f32 = 1e-8;

/// A handle: its clones share the rows.
#[derive(Clone)]
pub struct Table(Arc<Mutex<Rows>>);

struct Rows {
    values: Matrix,
    /// Decoupled, as in AdamW.
    weight_decay: f32,
    /// For each row: the mean of its squared gradients, and the step at which that was last updated.
    squares: Vec<(f32, i32)>,
    steps: i32,
    /// The rows that were looked up since the last step, with the tensor that their gradients come to.
    looked_up: Vec<(Vec<usize>, Tensor)>,
}

impl Table {
    pub(crate) fn new(values: Matrix, weight_decay: f32) -> Self {
        let squares = vec![(0.0, 0); values.rows()];
        Self(Arc::new(Mutex::new(Rows { values, weight_decay, squares, steps: 0, looked_up: Vec::new() })))
    }

    fn rows(&self) -> MutexGuard<'_, Rows> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// These rows, which the next step will update by their gradients.
    pub fn look_up(&self, rows: &[usize]) -> Tensor {
        let tensor = self.constants(rows).set_requires_grad(true);
        self.rows().looked_up.push((rows.to_vec(), tensor.shallow_clone()));
        tensor
    }

    /// These rows, without a gradient.
    pub fn constants(&self, rows: &[usize]) -> Tensor {
        self.rows().values.select(rows.iter().copied()).tensor()
    }

    pub fn values(&self) -> Matrix {
        self.rows().values.clone()
    }

    pub fn set(&self, values: Matrix) {
        self.rows().values = values;
    }

    pub(crate) fn step(&self, rate: f32) {
        let table = &mut *self.rows();
        table.steps += 1;
        let mut gradients = Vec::new();
        let mut places = Vec::new();
        for (rows, tensor) in table.looked_up.drain(..).filter(|(_, tensor)| tensor.grad().defined()) {
            places.extend(rows.into_iter().enumerate().map(|(place, row)| (row, gradients.len(), place)));
            gradients.push(Matrix::from_tensor(&tensor.grad()));
        }
        places.sort_unstable();

        let mut sum = vec![0.0; table.values.dim()];
        for same in places.chunk_by(|left, right| left.0 == right.0) {
            sum.fill(0.0);
            same.iter().for_each(|&(_, part, place)| add_scaled(&mut sum, 1.0, gradients[part].row(place)));
            table.update(same[0].0, &sum, rate);
        }
    }
}

impl Rows {
    fn update(&mut self, row: usize, gradient: &[f32], rate: f32) {
        let (old, updated_at) = self.squares[row];
        let passed = self.steps - updated_at;
        let square = old * MEMORY.powi(passed) + (1.0 - MEMORY) * dot(gradient, gradient) / gradient.len() as f32;
        self.squares[row] = (square, self.steps);

        let values = self.values.row_mut(row);
        if self.weight_decay > 0.0 {
            let kept = (1.0 - rate * self.weight_decay).powi(passed);
            values.iter_mut().for_each(|value| *value *= kept);
        }
        let deviation = (square / (1.0 - MEMORY.powi(self.steps))).sqrt();
        add_scaled(values, -rate / (deviation + EPSILON), gradient);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_moves_the_rows_that_were_looked_up_to_their_optimum_and_no_other() {
        let table = Table::new(Matrix::zeros(3, 2), 0.0);
        for step in 0..200 {
            // Row 2 is pulled to 1 and to 3 at once.
            let wanted = Matrix::new(3, 2, vec![-1.0, 0.5, 1.0, 1.0, 3.0, 3.0]).tensor();
            (table.look_up(&[0, 2, 2]) - wanted).square().sum(None).backward();
            table.step(0.2 * (1.0 - step as f32 / 200.0));
        }
        let expected = Matrix::new(3, 2, vec![-1.0, 0.5, 0.0, 0.0, 2.0, 2.0]);
        assert!(table.values().tensor().allclose(&expected.tensor(), 0.0, 1e-3, false), "{:?}", table.values());
    }
}
