//! ELSA (Vančura et al. 2022): a linear autoencoder `A A'` without its diagonal.
//!
//! The paper gives each item's row of `A` the length 1. Here the length is learnt, so that it can say how telling the item is.

use recuse_compute::{Parameters, TensorRng, floats, indices};
use recuse_core::dataset::Histories;
use recuse_core::numeric::Rng;
use tch::Tensor;

use super::batch::{BatchSize, TrainingBatch};
use super::network::{Checkpoint, Loss, Network, TrainingConfig};
use crate::encoders::HistoryEncoder;

pub struct Elsa {
    directions: Tensor,
    log_lengths: Tensor,
    /// 1 for an item that anyone has, and otherwise 0.
    known: Tensor,
}

impl Elsa {
    pub fn new(train: &Histories, dim: i64, parameters: &mut Parameters, rng: &mut Rng) -> Self {
        let known: Vec<f32> = train.item_counts().into_iter().map(|users| f32::from(users > 0)).collect();
        let known = floats(&known).unsqueeze(1);
        Self {
            directions: parameters.add(&rng.normals(train.items() as i64, dim, 0.02)),
            log_lengths: parameters.add(&known.zeros_like()),
            known,
        }
    }

    fn items(&self) -> Tensor {
        let to_unit = (self.directions.square().sum_dim_intlist(1, true, None) + 1e-12).rsqrt();
        &self.directions * (&self.known * self.log_lengths.exp() * to_unit)
    }
}

/// Some users' rows `x` of the interaction matrix, in sparse form.
struct Rows {
    columns: Tensor,
    starts: Tensor,
    values: Tensor,
}

impl Rows {
    /// `x table`, with each value of `x` raised to `power`.
    fn times(&self, table: &Tensor, power: i64) -> Tensor {
        const SUM: i64 = 0;
        let values = self.values.pow_tensor_scalar(power);
        Tensor::embedding_bag(table, &self.columns, &self.starts, false, SUM, false, Some(values), false).0
    }

    /// For each user, the cosine of `x` with its reconstruction `u A' - x D`, where `u = x A` and `D` is the diagonal of `A A'`.
    /// It needs only `A'A` and the user's own items, so no item is scored.
    fn cosines(&self, users: &Tensor, items: &Tensor) -> Tensor {
        let sum_rows = |terms: Tensor| terms.sum_dim_intlist(1, true, None);
        let diagonal = sum_rows(items.square());
        let agreement = sum_rows(users.square()) - self.times(&diagonal, 2);

        let with_diagonal = sum_rows(users.mm(&items.tr().mm(items)) * users);
        let cross_term = sum_rows(self.times(&(items * &diagonal), 1) * users);
        let reconstruction_squares = with_diagonal - cross_term * 2.0 + self.times(&diagonal.square(), 2);
        let own_squares = self.times(&diagonal.ones_like(), 2);
        agreement * (reconstruction_squares.clamp_min(1e-6) * own_squares).rsqrt()
    }
}

impl Network for Elsa {
    fn config(&self) -> TrainingConfig {
        TrainingConfig { learning_rate: 0.05, batch: BatchSize::Histories(1024) }
    }

    fn loss(&mut self, batch: TrainingBatch) -> Loss {
        let mut starts = Vec::new();
        let mut weights = Vec::new();
        for history in batch.users.iter().map(|&user| batch.train.weighted(user)) {
            starts.push(weights.len());
            weights.extend(history.items.iter().map(|&item| history.weight(item)));
        }
        let columns = indices(batch.interactions().map(|(_, item)| item.row()));
        let rows = Rows { columns, starts: indices(starts), values: floats(&weights) };

        let items = self.items();
        let users = rows.times(&items, 1);
        Loss { value: -rows.cosines(&users, &items).mean(None), users }
    }

    fn freeze(&self) -> Checkpoint {
        Checkpoint::following(&self.items(), HistoryEncoder::Sum)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_short_form_is_the_cosine_with_the_whole_reconstruction() {
        let items = Rng::new(0).normals(4, 3, 1.0);
        let dense = Tensor::from_slice2(&[[1f32, 0., 0.5, 1.], [0., 2., 1., 0.]]);
        let rows =
            Rows { columns: indices([0, 2, 3, 1, 2]), starts: indices([0, 3]), values: floats(&[1., 0.5, 1., 2., 1.]) };

        let weights = items.mm(&items.tr()).fill_diagonal_(0, false);
        let expected = Tensor::cosine_similarity(&dense.mm(&weights), &dense, 1, 1e-8);
        assert!(rows.cosines(&dense.mm(&items), &items).squeeze().allclose(&expected, 1e-4, 1e-5, false));
    }
}
