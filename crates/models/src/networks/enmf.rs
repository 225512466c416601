//! Efficient neural matrix factorisation (Chen et al. 2020): squared error on every cell, with no sampling
//! of negatives. The sum over all items takes only the items' d x d Gram matrix.

use recuse_compute::{Parameters, TensorRng, indices};
use recuse_core::dataset::Histories;
use recuse_core::numeric::Rng;
use tch::{Kind, Tensor};

use super::batch::{BatchSize, TrainingBatch};
use super::network::{Checkpoint, Loss, Network, TrainingConfig};
use crate::items::ScoreFunction;

/// The weight of a missing cell, as a multiple of the share of cells that are filled. A positive weighs 1.
const MISSING_WEIGHT: f64 = 20.0;
const MAX_MISSING_WEIGHT: f64 = 0.5;
const DROPOUT: f64 = 0.3;

pub struct Enmf {
    users: Tensor,
    items: Tensor,
    /// The prediction layer, which weighs the terms of the product.
    layer: Tensor,
    missing_weight: f64,
}

impl Enmf {
    pub fn new(train: &Histories, dim: i64, parameters: &mut Parameters, rng: &mut Rng) -> Self {
        let [users, items] =
            [train.users(), train.items()].map(|rows| parameters.add(&rng.normals(rows as i64, dim, 0.05)));
        let density = train.interactions() as f64 / (train.active_users() * train.items()) as f64;
        Self {
            layer: parameters.add(&Tensor::full([1, dim], 0.3, (Kind::Float, users.device()))),
            missing_weight: (MISSING_WEIGHT * density).min(MAX_MISSING_WEIGHT),
            users,
            items,
        }
    }
}

/// The squared error over all cells of the rows of `users`, but for a constant (the paper's Eq. 8).
fn whole_error(users: &Tensor, items: &Tensor, [owners, positives]: [Tensor; 2], missing_weight: f64) -> Tensor {
    let scores = (users.index_select(0, &owners) * items.index_select(0, &positives)).sum_dim_intlist(1, false, None);
    let all_squares = (users.tr().mm(users) * items.tr().mm(items)).sum(None);
    all_squares * missing_weight + (scores.square() * (1.0 - missing_weight) - scores * 2.0).sum(None)
}

impl Network for Enmf {
    fn config(&self) -> TrainingConfig {
        TrainingConfig { learning_rate: 0.02, batch: BatchSize::Histories(512) }
    }

    fn loss(&mut self, batch: TrainingBatch) -> Loss {
        let size = batch.users.len() as i64;
        let users = self.users.index_select(0, &batch.user_rows()) * &self.layer;
        let cells = [
            indices(batch.interactions().map(|(place, _)| place)),
            indices(batch.interactions().map(|(_, item)| item.row())),
        ];
        let kept = batch.rng.uniforms(users.numel() as i64).view_as(&users).ge(DROPOUT);
        let error = whole_error(&(&users * kept / (1.0 - DROPOUT)), &self.items, cells, self.missing_weight);
        Loss { value: error / size as f64, users }
    }

    fn freeze(&self) -> Checkpoint {
        Checkpoint::new(&[&self.users * &self.layer, self.items.shallow_clone()], ScoreFunction::Dot)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_short_form_is_the_weighted_error_of_every_cell() {
        let mut rng = Rng::new(0);
        let users = rng.normals(2, 3, 1.0);
        let items = rng.normals(4, 3, 1.0);
        let truth = Tensor::from_slice2(&[[1f32, 0., 0., 1.], [0., 0., 1., 0.]]);
        let expected = ((users.mm(&items.tr()) - &truth).square() * (truth * 0.8 + 0.2)).sum(None);
        let found = whole_error(&users, &items, [indices([0, 0, 1]), indices([0, 3, 2])], 0.2) + 3.0;
        assert!(found.allclose(&expected, 1e-5, 0.0, false));
    }
}
