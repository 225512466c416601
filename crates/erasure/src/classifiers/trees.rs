//! Gradient-boosted regression trees on histograms. They find what smooth attackers miss, such as the small offset
//! that an erasure leaves on a count of zero.

use itertools::Itertools;
use recuse_core::numeric::{Matrix, Rng, add_scaled};

const ROUNDS: usize = 80;
const DEPTH: u32 = 4;
const LEARNING_RATE: f32 = 0.1;
/// Added to a leaf's rows, so that a small leaf says little.
const LEAF_PENALTY: f32 = 20.0;
/// There is a bin for this many training rows, as far as a byte can tell them apart.
const ROWS_PER_BIN: usize = 24;
/// Each tree may split on this many columns, chosen at random.
const COLUMNS_PER_TREE: usize = 24;

/// Learns `targets`, which are centred, from `train`, and predicts them for `test`.
pub fn boosted_trees(train: &Matrix, targets: &Matrix, test: &Matrix) -> Matrix {
    let bins = (train.rows() / ROWS_PER_BIN).clamp(2, 256);
    let columns = (0..train.dim()).map(|column| binned(train, test, column, bins)).collect_vec();
    let mut residuals = targets.clone();
    let mut predictions = Matrix::zeros(test.rows(), targets.dim());
    let mut rng = Rng::new(0);

    for _ in 0..ROUNDS {
        let usable = rng.distinct(COLUMNS_PER_TREE, columns.len()).map(|column| &columns[column][..]).collect_vec();
        let leaves = grow(&usable, bins, &residuals);
        let (train_leaves, test_leaves) = leaves.split_at(train.rows());
        let totals = Totals::of(train_leaves.iter().copied(), 1 << DEPTH, &residuals);
        let rate = |leaf: usize| LEARNING_RATE / (totals.counts[leaf] + LEAF_PENALTY);
        for (row, &leaf) in train_leaves.iter().enumerate() {
            add_scaled(residuals.row_mut(row), -rate(leaf), totals.sums.row(leaf));
        }
        for (row, &leaf) in test_leaves.iter().enumerate() {
            add_scaled(predictions.row_mut(row), rate(leaf), totals.sums.row(leaf));
        }
    }
    predictions
}

/// The bin of each training row, and then of each test row. The edges are quantiles of the training rows.
fn binned(train: &Matrix, test: &Matrix, column: usize, bins: usize) -> Vec<u8> {
    let sorted = train.iter().map(|row| row[column]).sorted_unstable_by(f32::total_cmp).collect_vec();
    let edges = (1..bins).map(|bin| sorted[bin * sorted.len() / bins]).collect_vec();
    train.iter().chain(test.iter()).map(|row| edges.partition_point(|&edge| edge < row[column]) as u8).collect()
}

/// Grows one tree level by level, and returns the leaf of every row.
fn grow(columns: &[&[u8]], bins: usize, residuals: &Matrix) -> Vec<usize> {
    let mut nodes = vec![0; columns[0].len()];
    for level in 0..DEPTH {
        let mut best = vec![Split { score: 0.0, column: columns[0], last_left_bin: u8::MAX }; 1 << level];
        for &column in columns {
            let cells = nodes.iter().zip(column).map(|(node, &bin)| node * bins + usize::from(bin));
            let histogram = Totals::of(cells, best.len() * bins, residuals);
            for (node, best) in best.iter_mut().enumerate() {
                let (score, last_left_bin) = histogram.best_cut(node * bins, bins);
                if score > best.score {
                    *best = Split { score, column, last_left_bin };
                }
            }
        }
        for (row, node) in nodes.iter_mut().enumerate() {
            *node = 2 * *node + usize::from(best[*node].column[row] > best[*node].last_left_bin);
        }
    }
    nodes
}

#[derive(Clone, Copy)]
struct Split<'a> {
    score: f32,
    column: &'a [u8],
    last_left_bin: u8,
}

/// The training rows in each cell, and the sum of their residuals.
struct Totals {
    counts: Vec<f32>,
    sums: Matrix,
}

impl Totals {
    fn of(cells: impl Iterator<Item = usize>, count: usize, residuals: &Matrix) -> Self {
        let mut totals = Self { counts: vec![0.0; count], sums: Matrix::zeros(count, residuals.dim()) };
        for (cell, residual) in cells.zip(residuals.iter()) {
            totals.counts[cell] += 1.0;
            add_scaled(totals.sums.row_mut(cell), 1.0, residual);
        }
        totals
    }

    /// Among `bins` cells from `first`, the cut that explains most of the squared residuals, and how much that is.
    fn best_cut(&self, first: usize, bins: usize) -> (f32, u8) {
        let mut left = vec![0.0; self.sums.dim()];
        let mut right = left.clone();
        (first..first + bins).for_each(|cell| add_scaled(&mut right, 1.0, self.sums.row(cell)));
        let rows: f32 = self.counts[first..first + bins].iter().sum();
        let explained = |sums: &[f32], rows: f32| sums.iter().map(|sum| sum * sum).sum::<f32>() / (rows + LEAF_PENALTY);

        let mut left_rows = 0.0;
        let mut best = (0.0, u8::MAX);
        for cell in (first..first + bins).filter(|&cell| self.counts[cell] > 0.0) {
            left_rows += self.counts[cell];
            add_scaled(&mut left, 1.0, self.sums.row(cell));
            add_scaled(&mut right, -1.0, self.sums.row(cell));
            let score = explained(&left, left_rows) + explained(&right, rows - left_rows);
            if score > best.0 {
                best = (score, (cell - first) as u8);
            }
        }
        best
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trees_read_a_small_offset_on_counts() {
        let mut rng = Rng::new(0);
        let mut draw = |rows: usize| {
            let signs = Matrix::from_rows(1, (0..rows).map(|row| [if row % 2 == 0 { 1.0 } else { -1.0 }]));
            let counts = signs.iter().map(|sign| [rng.below(5) as f32 + 0.01 * sign[0], rng.normal()]);
            (Matrix::from_rows(2, counts), signs)
        };
        let [(train, targets), (test, truth)] = [2000, 500].map(&mut draw);
        let predicted = boosted_trees(&train, &targets, &test);
        let right = predicted.values().iter().zip(truth.values()).filter(|(guess, sign)| *guess * *sign > 0.0).count();
        assert!(right > 470, "{right}");
    }
}
