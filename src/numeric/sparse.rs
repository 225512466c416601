use tch::Tensor;

use super::{floats, indices};

/// A sparse matrix in compressed rows.
pub struct Sparse {
    starts: Tensor,
    columns: Tensor,
    values: Tensor,
}

impl Sparse {
    /// Each row is its `(column, value)` pairs.
    pub fn new<R: IntoIterator<Item = (usize, f32)>>(rows: impl IntoIterator<Item = R>) -> Self {
        let (mut starts, mut columns, mut values) = (Vec::new(), Vec::new(), Vec::new());
        for row in rows {
            starts.push(columns.len());
            for (column, value) in row {
                columns.push(column);
                values.push(value);
            }
        }
        Self { starts: indices(starts), columns: indices(columns), values: floats(&values) }
    }

    /// The product with a dense matrix. A weighted embedding bag is libtorch's fastest kernel for it.
    pub fn times(&self, dense: &Tensor) -> Tensor {
        const SUM: i64 = 0;
        Tensor::embedding_bag(
            &dense.contiguous(),
            &self.columns,
            &self.starts,
            false,
            SUM,
            false,
            Some(&self.values),
            false,
        )
        .0
    }
}
