use tch::Tensor;

/// Solves `(gram + penalty I) x = right`, for a positive semi-definite `gram`.
pub fn ridge(gram: &Tensor, penalty: f64, right: &Tensor) -> Tensor {
    let shifted = gram + Tensor::eye(gram.size()[0], (gram.kind(), gram.device())) * penalty;
    right.cholesky_solve(&shifted.linalg_cholesky(false), false)
}
