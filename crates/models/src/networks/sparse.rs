use rayon::prelude::*;
use recuse_compute::{floats, indices};
use tch::Tensor;

/// A part of about this many values takes far longer to multiply than to hand to another thread.
const PART: usize = 250_000;

/// A sparse matrix in compressed rows, cut into parts that the compute threads share.
pub struct Sparse(Vec<Part>);

/// Where each row starts, the columns, and the values.
type Part = [Tensor; 3];

impl Sparse {
    /// Each row is its `(column, value)` pairs.
    pub fn new<R: IntoIterator<Item = (usize, f32)>>(rows: impl IntoIterator<Item = R>) -> Self {
        let mut rows = rows.into_iter().peekable();
        let mut parts = Vec::new();
        while rows.peek().is_some() {
            let mut starts = Vec::new();
            let mut cells = (Vec::new(), Vec::new());
            while let Some(row) = rows.next_if(|_| cells.0.len() < PART) {
                starts.push(cells.0.len());
                cells.extend(row);
            }
            parts.push([indices(starts), indices(cells.0), floats(&cells.1)]);
        }
        Self(parts)
    }

    /// The product with a dense matrix. A weighted embedding bag is libtorch's fastest kernel for it.
    pub fn times(&self, dense: &Tensor) -> Tensor {
        const SUM: i64 = 0;
        let dense = dense.contiguous();
        // A handle can be sent to another thread, but not shared.
        let handles: Vec<_> =
            self.0.iter().map(|part| (part.each_ref().map(Tensor::shallow_clone), dense.shallow_clone())).collect();
        let product = |([starts, columns, values], dense): (Part, Tensor)| {
            Tensor::embedding_bag(&dense, &columns, &starts, false, SUM, false, Some(&values), false).0
        };
        Tensor::cat(&handles.into_par_iter().map(product).collect::<Vec<_>>(), 0)
    }
}
