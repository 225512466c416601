//! The leading singular vectors of the interaction matrix, with its rows and columns scaled down by their sizes.

use std::iter::zip;

use itertools::Itertools;
use recuse_compute::{MatrixExt, TensorRng};
use recuse_core::dataset::{Histories, History, ItemKey};
use recuse_core::error::Result;
use recuse_core::numeric::{Matrix, Rng};
use recuse_core::progress::Progress;
use tch::{Kind, Tensor};

use super::sparse::Sparse;

/// A user's row is scaled by this power of their items, and an item's column by this power of its smoothed users.
const ROW_POWER: f32 = -0.3;
pub const COLUMN_POWER: f32 = -0.4;
/// Added to an item's users, so that the rarest items do not weigh most.
pub const SMOOTHING: f32 = 5.0;

/// Of subspace iteration (Halko et al. 2011).
const ITERATIONS: usize = 5;
/// Axes that are carried along so that the last ones wanted converge too.
const SPARE_AXES: usize = 10;
/// Axes that go through the matrix at a time, which bounds the memory on its long side.
const AXES_PER_PRODUCT: i64 = 64;
/// A squared singular value under this share of the first is rounding error.
const NEGLIGIBLE: f64 = 1e-6;

pub struct Decomposition {
    /// The items that anyone has, with their users.
    items: Vec<(ItemKey, u32)>,
    /// `V √s`, for the right singular vectors `V` and the values `s`, with a row for each of those items.
    factors: Matrix,
}

impl Decomposition {
    pub fn of(train: &Histories, dim: usize, rng: &mut Rng, progress: &Progress) -> Result<Self> {
        let items = zip((0..).map(ItemKey), train.item_counts()).filter(|&(_, users)| users > 0).collect_vec();
        let rows = scaled_rows(train, &items);
        let mut columns = vec![Vec::new(); items.len()];
        for (user, row) in rows.iter().enumerate() {
            row.iter().for_each(|&(item, value)| columns[item].push((user, value)));
        }

        // The iteration runs on the matrix's short side, since making axes orthogonal is what takes the time.
        let short_side = rows.len().min(columns.len());
        let are_items_fewer = short_side == columns.len();
        let [by_user, by_item] = [rows, columns].map(Sparse::new);
        let [there, back] = if are_items_fewer { [&by_user, &by_item] } else { [&by_item, &by_user] };
        let (vectors, squares) = leading_eigenvectors([there, back], short_side, dim, rng, progress)?;

        let is_real = squares.gt_tensor(&(squares.max() * NEGLIGIBLE));
        let values = squares.clamp_min(1e-20).sqrt();
        let factors = match are_items_fewer {
            true => vectors * (values.sqrt() * is_real),
            false => by_item.times(&(vectors * (values.rsqrt() * is_real))),
        };
        let missing = dim as i64 - factors.size()[1];
        Ok(Self { items, factors: Matrix::from_tensor(&factors.constant_pad_nd([0, missing])) })
    }

    /// Each item that anyone has, with its users and its row of `V √s`.
    pub fn rows(&self) -> impl Iterator<Item = (ItemKey, u32, &[f32])> {
        zip(&self.items, self.factors.iter()).map(|(&(item, users), row)| (item, users, row))
    }
}

/// For each user who has any item: the items' places in `items`, with their scaled weights.
fn scaled_rows(train: &Histories, items: &[(ItemKey, u32)]) -> Vec<Vec<(usize, f32)>> {
    let row = |history: History| {
        let row_scale = (history.items.len() as f32).powf(ROW_POWER);
        let cell = |&item: &ItemKey| {
            let column = items.partition_point(|&(other, _)| other < item);
            (column, history.weight(item) * row_scale * (items[column].1 as f32 + SMOOTHING).powf(COLUMN_POWER))
        };
        history.items.iter().map(cell).collect()
    };
    train.iter().filter(|(_, items)| !items.is_empty()).map(|(user, _)| row(train.weighted(user))).collect()
}

/// Up to `count` eigenvectors of the product `back there`, which has `size` rows, with their eigenvalues, largest first.
fn leading_eigenvectors(
    [there, back]: [&Sparse; 2],
    size: usize,
    count: usize,
    rng: &mut Rng,
    progress: &Progress,
) -> Result<(Tensor, Tensor)> {
    let times = |axes: &Tensor| {
        Tensor::cat(&axes.split(AXES_PER_PRODUCT, 1).iter().map(|part| back.times(&there.times(part))).collect_vec(), 1)
    };
    let mut axes = rng.normals(size as i64, (count + SPARE_AXES).min(size) as i64, 1.0);
    for _ in 0..ITERATIONS {
        progress.check()?;
        axes = Tensor::linalg_qr(&times(&axes), "reduced").0;
    }

    let (values, rotation) = axes.tr().mm(&times(&axes)).to_kind(Kind::Double).linalg_eigh("L");
    let leading = |tensor: Tensor| tensor.flip(-1).narrow(-1, 0, count.min(size) as i64).to_kind(Kind::Float);
    Ok((axes.mm(&leading(rotation)), leading(values)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_factors_are_those_of_a_dense_svd_whichever_side_is_short() {
        let mut rng = Rng::new(0);
        for (users, items) in [(40, 12), (12, 20)] {
            let rows = (0..users).map(|_| rng.distinct(6, items).map(ItemKey::at).collect()).collect();
            let train = Histories::new(rows, items);
            let found = Decomposition::of(&train, 4, &mut rng, &Progress::default()).unwrap();

            let mut dense = Matrix::zeros(users, found.items.len());
            for (user, row) in scaled_rows(&train, &found.items).into_iter().enumerate() {
                row.into_iter().for_each(|(item, value)| dense.row_mut(user)[item] = value);
            }
            let (_, values, vectors) = dense.tensor().svd(true, true);
            let expected = (vectors * values.sqrt()).narrow(1, 0, 4);
            let gram = |factors: Tensor| factors.mm(&factors.tr());
            assert!(gram(found.factors.tensor()).allclose(&gram(expected), 1e-3, 1e-4, false), "{users} x {items}");
        }
    }
}
