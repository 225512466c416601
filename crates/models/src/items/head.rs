//! NCF's scorer, which libtorch runs for training and for serving alike.

use std::sync::{Mutex, PoisonError};

use recuse_compute::{Dense, MatrixExt, floats, indices};
use recuse_core::dataset::ItemKey;
use recuse_core::error::{Code, Result};
use recuse_core::numeric::{Matrix, Weights};
use tch::Tensor;

pub struct HeadWeights {
    /// Weighs the dot product's terms.
    pub product: Tensor,
    /// Reads a user's MLP vector, then an item's.
    pub first: Dense,
    pub second: Dense,
    pub last: Tensor,
}

/// The part of a score that needs only a user, or only an item.
pub struct Side {
    factors: Tensor,
    hidden: Tensor,
}

impl Side {
    pub fn map(&self, change: impl Fn(&Tensor) -> Tensor) -> Self {
        Self { factors: change(&self.factors), hidden: change(&self.hidden) }
    }
}

impl HeadWeights {
    fn half(&self, which: i64, columns: &Tensor) -> Tensor {
        let dim = self.product.size()[1];
        columns.narrow(1, which * dim, dim)
    }

    pub fn user_side(&self, users: &Tensor) -> Side {
        let hidden = self.half(1, users).linear(&self.half(0, &self.first.weight), Some(&self.first.bias));
        Side { factors: self.half(0, users) * &self.product, hidden }
    }

    pub fn item_side(&self, items: &Tensor) -> Side {
        Side {
            factors: self.half(0, items).contiguous(),
            hidden: self.half(1, items).mm(&self.half(1, &self.first.weight).tr()),
        }
    }

    fn deep(&self, mut hidden: Tensor) -> Tensor {
        self.second.forward(&hidden.relu_()).relu().matmul(&self.last.view(-1))
    }

    /// Each user with the item in the same row.
    pub fn paired(&self, users: &Side, items: &Side) -> Tensor {
        (&users.factors * &items.factors).sum_dim_intlist(-1, false, None) + self.deep(&users.hidden + &items.hidden)
    }

    /// Each user with each item, within any leading batch dimension.
    pub fn crossed(&self, users: &Side, items: &Side) -> Tensor {
        users.factors.matmul(&items.factors.transpose(-1, -2))
            + self.deep(users.hidden.unsqueeze(-2) + items.hidden.unsqueeze(-3))
    }

    fn parts(&self) -> [&Tensor; 6] {
        [&self.product, &self.first.weight, &self.first.bias, &self.second.weight, &self.second.bias, &self.last]
    }

    fn from_parts([product, weight, bias, second_weight, second_bias, last]: [Tensor; 6]) -> Self {
        let first = Dense { weight, bias: bias.view(-1) };
        let second = Dense { weight: second_weight, bias: second_bias.view(-1) };
        Self { product, first, second, last }
    }
}

const NAMES: [&str; 6] =
    ["head.product", "head.first", "head.first_bias", "head.second", "head.second_bias", "head.last"];

/// A trained head, with the items' side computed once. It has a column for each item: libtorch is slow on short rows.
pub struct Head {
    stored: [Matrix; 6],
    /// A `Tensor` is not `Sync`. The lock is held only to take new handles; the data is never written.
    tensors: Mutex<(HeadWeights, Side)>,
}

impl Head {
    pub fn new(weights: &HeadWeights, items: &Tensor) -> Self {
        Self::from_stored(weights.parts().map(Matrix::from_tensor), &items.detach())
    }

    fn from_stored(stored: [Matrix; 6], items: &Tensor) -> Self {
        let weights = HeadWeights::from_parts(stored.each_ref().map(Matrix::tensor));
        let items = weights.item_side(items).map(|side| side.tr().contiguous());
        Self { stored, tensors: Mutex::new((weights, items)) }
    }

    pub fn with_items(&self, items: &Matrix) -> Self {
        Self::from_stored(self.stored.clone(), &items.tensor())
    }

    fn handles(&self) -> (HeadWeights, Side) {
        let (weights, items) = &*self.tensors.lock().unwrap_or_else(PoisonError::into_inner);
        (HeadWeights::from_parts(weights.parts().map(Tensor::shallow_clone)), items.map(Tensor::shallow_clone))
    }

    pub fn scores(&self, user: &[f32]) -> Vec<f32> {
        let (weights, items) = self.handles();
        let user = weights.user_side(&floats(user).unsqueeze(0));
        let first = (items.hidden + user.hidden.tr()).relu_();
        let second = weights.second.bias.view([-1, 1]).addmm(&weights.second.weight, &first).relu_();
        Matrix::from_tensor(&user.factors.mm(&items.factors).addmm_(&weights.last, &second)).into_values()
    }

    pub fn gradients(&self, users: &Matrix, items: &[ItemKey]) -> Matrix {
        let (weights, all) = self.handles();
        let rows = indices(items.iter().map(|item| item.row()));
        let copies = users.tensor().set_requires_grad(true);
        weights
            .paired(&weights.user_side(&copies), &all.map(|side| side.tr().index_select(0, &rows)))
            .sum(None)
            .backward();
        Matrix::from_tensor(&copies.grad())
    }

    pub fn save(&self, weights: &mut Weights) {
        NAMES.into_iter().zip(&self.stored).for_each(|(name, matrix)| weights.put(name, matrix.clone()));
    }

    /// `None` for a model that has no head.
    pub fn load(weights: &mut Weights, items: &Matrix) -> Result<Option<Self>> {
        if !weights.has(NAMES[0]) {
            return Ok(None);
        } else if !items.dim().is_multiple_of(2) {
            return Err(Code::Corrupt.because("a model with a head needs vectors of two equal halves"));
        }
        let first = weights.take(NAMES[1], None, Some(items.dim()))?;
        let second = weights.take(NAMES[3], None, Some(first.rows()))?;
        let mut row = |name: usize, dim| weights.take(NAMES[name], Some(1), Some(dim));
        let product = row(0, items.dim() / 2)?;
        let first_bias = row(2, first.rows())?;
        let second_bias = row(4, second.rows())?;
        let last = row(5, second.rows())?;
        Ok(Some(Self::from_stored([product, first, first_bias, second, second_bias, last], &items.tensor())))
    }
}

impl PartialEq for Head {
    fn eq(&self, other: &Self) -> bool {
        self.stored == other.stored
    }
}

impl std::fmt::Debug for Head {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("Head(..)")
    }
}

#[cfg(test)]
mod tests {
    use recuse_compute::TensorRng;
    use recuse_core::numeric::Rng;

    use super::*;

    #[test]
    fn a_served_score_is_the_one_that_was_trained() {
        let mut rng = Rng::new(0);
        let shapes = [(1, 3), (5, 6), (1, 5), (4, 5), (1, 4), (1, 4)];
        let weights = HeadWeights::from_parts(shapes.map(|(rows, dim)| rng.normals(rows, dim, 1.0)));
        let user = rng.normals(1, 6, 1.0);
        let items = rng.normals(20, 6, 1.0);
        let served = Head::new(&weights, &items).scores(Matrix::from_tensor(&user).values());
        let trained = weights.crossed(&weights.user_side(&user), &weights.item_side(&items));
        assert!(floats(&served).allclose(&trained.view(-1), 1e-5, 1e-5, false));
    }
}
