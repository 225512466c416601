//! Coordinates in which vectors have unit variance in every direction. They are worked out in `f64`.

use std::iter::zip;

use itertools::Itertools;
use recuse_compute::MatrixExt;
use recuse_core::erasure::Projection;
use recuse_core::numeric::Matrix;
use tch::{Kind, Tensor};

/// Variances and singular values this far below the largest are rounding noise of `f32` inputs.
const NEGLIGIBLE: f64 = 1e-10;
/// So many rows are held in `f64` at a time.
const CHUNK_ROWS: i64 = 4096;

/// Its axes are the principal ones, widest first, without those along which nothing varies.
pub struct Whitening {
    pub mean: Tensor,
    /// dim x axes.
    pub whiten: Tensor,
    /// axes x dim.
    pub restore: Tensor,
}

impl Whitening {
    pub fn of(vectors: &Tensor) -> Self {
        let sum: Tensor =
            vectors.split(CHUNK_ROWS, 0).iter().map(|rows| rows.sum_dim_intlist(0, true, Kind::Double)).sum();
        let mean = sum / vectors.size()[0] as f64;
        let scatter = |rows: &Tensor| {
            let centred = rows - &mean;
            centred.tr().mm(&centred)
        };
        let covariance = vectors.split(CHUNK_ROWS, 0).iter().map(scatter).sum::<Tensor>() / vectors.size()[0] as f64;

        let (variances, axes) = covariance.linalg_eigh("L");
        let real = significant(&variances);
        let deviations = variances.flip(0).narrow(0, 0, real).sqrt();
        let axes = axes.flip(1).narrow(1, 0, real);
        Self { mean, whiten: &axes / &deviations, restore: (axes * deviations).tr() }
    }

    pub fn axes(&self) -> i64 {
        self.whiten.size()[1]
    }

    fn variances(&self) -> Tensor {
        self.restore.square().sum_dim_intlist(1, false, None)
    }

    /// The least change of the vectors that takes out these orthonormal columns of whitened space.
    pub fn projection(&self, removed: &Tensor) -> Projection {
        Projection {
            mean: Matrix::from_tensor(&self.mean),
            proj_right: Matrix::from_tensor(&self.whiten.mm(removed).tr()),
            proj_left: Matrix::from_tensor(&removed.tr().mm(&self.restore)),
        }
    }

    /// `whiten`, as if this share of the largest variance were added to each. So narrow axes are not blown up.
    pub fn damped(&self, share: f64) -> Tensor {
        let variances = self.variances();
        let floor = variances.slice(0, 0, 1, 1).sum(None) * share;
        &self.whiten * (&variances / (&variances + floor)).sqrt()
    }

    /// Of the whitened `vectors` with `columns`, which are centred and have a row for each.
    pub fn cross_covariance(&self, vectors: &Tensor, columns: &Tensor) -> Tensor {
        let parts = zip(vectors.split(CHUNK_ROWS, 0), columns.split(CHUNK_ROWS, 0));
        let total: Tensor =
            parts.map(|(rows, columns)| (rows - &self.mean).tr().mm(&columns.to_kind(Kind::Double))).sum();
        self.whiten.tr().mm(&total) / vectors.size()[0] as f64
    }

    /// The centred `vectors` times `matrix`, in `f32`.
    pub fn project(&self, vectors: &Tensor, matrix: &Tensor) -> Tensor {
        let parts =
            vectors.split(CHUNK_ROWS, 0).into_iter().map(|rows| (rows - &self.mean).mm(matrix).to_kind(Kind::Float));
        Tensor::cat(&parts.collect_vec(), 0)
    }
}

fn significant(values: &Tensor) -> i64 {
    if values.numel() == 0 { 0 } else { values.gt_tensor(&(values.max() * NEGLIGIBLE)).sum(None).int64_value(&[]) }
}

/// The left and right singular vectors that are more than noise, strongest first.
pub fn leading(matrix: &Tensor) -> (Tensor, Tensor) {
    let (left, values, right) = matrix.svd(true, true);
    let rank = significant(&values);
    (left.narrow(1, 0, rank), right.narrow(1, 0, rank))
}

/// An orthonormal basis of the columns.
pub fn basis(columns: &Tensor) -> Tensor {
    leading(columns).0
}
