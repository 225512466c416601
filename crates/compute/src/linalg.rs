use recuse_core::numeric::Rng;
use tch::Tensor;

use crate::tensors::TensorRng;

/// Solves `(gram + penalty I) x = right`, for a positive semi-definite `gram`.
pub fn ridge(gram: &Tensor, penalty: f64, right: &Tensor) -> Tensor {
    let shifted = gram + identity_like(gram) * penalty;
    right.cholesky_solve(&shifted.linalg_cholesky(false), false)
}

/// The centred `rows` along their `count` widest axes, widest first, by subspace iteration (Halko et al. 2011).
pub fn main_components(rows: &Tensor, count: i64) -> Tensor {
    const ITERATIONS: usize = 4;
    /// Axes that are carried along so that the last ones wanted converge too.
    const SPARE_AXES: i64 = 10;

    let centred = rows - rows.mean_dim(0, true, None);
    let limit = rows.size()[0].min(rows.size()[1]);
    let mut axes = Rng::new(0).normals(rows.size()[1], (count + SPARE_AXES).min(limit), 1.0);
    for _ in 0..ITERATIONS {
        axes = Tensor::linalg_qr(&centred.tr().mm(&centred.mm(&axes)), "reduced").0;
    }
    let projected = centred.mm(&axes);
    let (_, _, rotation) = projected.tr().mm(&projected).svd(true, true);
    projected.mm(&rotation.narrow(1, 0, count.min(limit)))
}

/// With as many rows as `matrix`.
pub fn identity_like(matrix: &Tensor) -> Tensor {
    Tensor::eye(matrix.size()[0], (matrix.kind(), matrix.device()))
}
