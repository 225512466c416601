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

    // The mean is taken out of each product, since a centred copy of the rows may be large.
    let mean = rows.mean_dim(0, true, None);
    let along = |axes: &Tensor| rows.mm(axes) - mean.mm(axes);
    let limit = rows.size()[0].min(rows.size()[1]);
    let mut axes = Rng::new(0).normals(rows.size()[1], (count + SPARE_AXES).min(limit), 1.0);
    for _ in 0..ITERATIONS {
        axes = Tensor::linalg_qr(&rows.tr().mm(&along(&axes)), "reduced").0;
    }
    let projected = along(&axes);
    let (_, _, rotation) = projected.tr().mm(&projected).svd(true, true);
    projected.mm(&rotation.narrow(1, 0, count.min(limit)))
}

/// With as many rows as `matrix`.
pub fn identity_like(matrix: &Tensor) -> Tensor {
    Tensor::eye(matrix.size()[0], (matrix.kind(), matrix.device()))
}
