//! Vectors with unit variance in every direction, and the directions among them that tell of an attribute.

use tch::{Kind, Tensor};

use super::targets::Targets;

/// Variances and singular values this far below the largest are rounding noise of `f32` inputs.
const NEGLIGIBLE: f64 = 1e-10;

/// Each class but one costs a dimension, and 136 countries would leave none to recommend with.
pub fn max_directions(dim: i64) -> i64 {
    (dim / 8).max(2).min(dim - 1).max(1)
}

pub struct Whitened {
    /// Centred rows with the identity for their covariance.
    pub rows: Tensor,
    pub whiten: Tensor,
    pub restore: Tensor,
}

impl Whitened {
    pub fn new(vectors: &Tensor) -> Self {
        let vectors = vectors.to_kind(Kind::Double);
        let centred = &vectors - vectors.mean_dim(0, true, None);
        let (variances, axes) = (centred.tr().mm(&centred) / vectors.size()[0] as f64).linalg_eigh("L");
        let real = variances.gt_tensor(&(variances.max() * NEGLIGIBLE));
        let deviations = variances.clamp_min(1e-300).sqrt();
        let whiten = (&axes * (&real / &deviations)).mm(&axes.tr());
        Self { rows: centred.mm(&whiten), whiten, restore: (&axes * (&real * &deviations)).mm(&axes.tr()) }
    }

    /// The whitened directions that tell most about the classes, and the matching mixtures of classes.
    pub fn concept_directions(&self, targets: &Targets) -> (Tensor, Tensor) {
        let cross = self.rows.index_select(0, &targets.rows).tr().mm(&targets.contrasts());
        let (directions, mixtures) = leading(&cross);
        let kept = directions.size()[1].min(targets.rank()).min(max_directions(cross.size()[0]));
        (directions.narrow(1, 0, kept), mixtures.narrow(1, 0, kept))
    }
}

/// The left and right singular vectors that are more than noise, strongest first.
pub fn leading(matrix: &Tensor) -> (Tensor, Tensor) {
    let (left, values, right) = matrix.svd(true, true);
    let rank = values.gt_tensor(&(values.max() * NEGLIGIBLE)).sum(None).int64_value(&[]);
    (left.narrow(1, 0, rank), right.narrow(1, 0, rank))
}
