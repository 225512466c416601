//! Mult-VAE (Liang et al. 2018): a variational autoencoder of a history, with a multinomial likelihood.
//!
//! The user's vector is the latent mean. The decoder is one linear layer, so its rows are item vectors.

use recuse_compute::{Dense, MatrixExt, Parameters, TensorRng, floats, indices};
use recuse_core::dataset::{Histories, ItemKey};
use recuse_core::numeric::{Matrix, Rng};
use tch::{Kind, Tensor};

use super::batch::{BatchSize, TrainingBatch};
use super::network::{Checkpoint, Loss, Network, TrainingConfig};
use super::sparse::Sparse;
use crate::items::ScoreFunction;

const HIDDEN: i64 = 64;
const DROPOUT: f32 = 0.5;
/// The weight of the KL term.
const BETA: f64 = 0.2;
/// The softmax takes the batch's items and at most this many others, which stand for all the rest.
const OTHER_ITEMS: usize = 2048;

pub struct MultVae {
    /// Every user's history, scaled to length 1.
    histories: Sparse,
    first: Tensor,
    first_bias: Tensor,
    /// Gives the mean, then the logarithm of the variance.
    second: Dense,
    items: Tensor,
    biases: Tensor,
}

impl MultVae {
    pub fn new(train: &Histories, dim: i64, parameters: &mut Parameters, rng: &mut Rng) -> Self {
        let rows = train.iter().map(|(user, items)| {
            let history = train.weighted(user);
            let highest = items.iter().map(|&item| history.weight(item)).fold(0.0, f32::max);
            let share = move |item| history.weight(item) / highest;
            let scale = items.iter().map(|&item| share(item)).sum::<f32>().sqrt().recip();
            items.iter().map(move |&item| (item.row(), share(item) * scale))
        });
        // Starting from the popular list saves the rounds that it would take to learn it.
        let counts: Vec<f32> = train.item_counts().into_iter().map(|count| (count as f32 + 1.0).ln()).collect();
        Self {
            histories: Sparse::new(rows),
            first: parameters.add(&rng.normals(train.items() as i64, HIDDEN, 0.05)),
            first_bias: parameters.add(&rng.normals(1, HIDDEN, 0.01)),
            second: parameters.dense(HIDDEN, 2 * dim, 0.5, rng),
            items: parameters.add(&rng.normals(train.items() as i64, dim, 0.05)),
            biases: parameters.add(&(floats(&counts) - floats(&counts).mean(None))),
        }
    }

    fn encode(&self, sums: &Tensor) -> [Tensor; 2] {
        let output = self.second.forward(&(sums + &self.first_bias).tanh());
        let dim = self.items.size()[1];
        [output.narrow(1, 0, dim), output.narrow(1, dim, dim)]
    }

    /// The logarithm of each row's softmax denominator. It is exact for up to `OTHER_ITEMS` other items.
    fn normaliser(&self, latent: &Tensor, batch: &mut TrainingBatch) -> Tensor {
        let mut in_batch = vec![false; batch.train.items()];
        batch.interactions().for_each(|(_, item)| in_batch[item.row()] = true);
        let (own, others): (Vec<ItemKey>, Vec<ItemKey>) = batch.items.iter().partition(|item| in_batch[item.row()]);
        let drawn: Vec<ItemKey> = batch.rng.distinct(OTHER_ITEMS, others.len()).map(|place| others[place]).collect();
        let stands_for = (others.len() as f32 / drawn.len() as f32).ln();
        let corrections = floats(&[vec![0.0; own.len()], vec![stands_for; drawn.len()]].concat());
        let columns = indices(own.iter().chain(&drawn).map(|item| item.row()));
        let biases = self.biases.index_select(0, &columns) + corrections;
        let logits = latent.linear(&self.items.index_select(0, &columns), Some(biases));
        // Faster than `logsumexp`, forwards and backwards.
        logits.select(1, 0) - logits.log_softmax(1, None).select(1, 0)
    }
}

impl Network for MultVae {
    fn config(&self) -> TrainingConfig {
        TrainingConfig { learning_rate: 0.01, batch: BatchSize::Histories(256) }
    }

    fn loss(&mut self, mut batch: TrainingBatch) -> Loss {
        let size = batch.users.len() as i64;
        let cells = batch.interactions().collect::<Vec<_>>();
        let lengths: Vec<f32> = batch.users.iter().map(|&user| batch.train.of(user).len() as f32).collect();
        let summed = |table: &Tensor, cells: &[(usize, ItemKey)]| {
            let rows = table.index_select(0, &indices(cells.iter().map(|(_, item)| item.row())));
            let zeros = Tensor::zeros([size, table.size()[1]], (Kind::Float, table.device()));
            zeros.index_add(0, &indices(cells.iter().map(|&(place, _)| place)), &rows)
        };
        let shown: Vec<_> = cells.iter().copied().filter(|_| batch.rng.uniform() >= DROPOUT).collect();
        let scale = floats(&lengths).rsqrt().unsqueeze(1) / f64::from(1.0 - DROPOUT);
        let [mean, log_variance] = self.encode(&(summed(&self.first, &shown) * scale));
        let latent = &mean + batch.rng.normals(size, mean.size()[1], 1.0) * (&log_variance / 2.0).exp();

        let own_biases = self.biases.index_select(0, &indices(cells.iter().map(|(_, item)| item.row())));
        let likelihood = (&latent * summed(&self.items, &cells)).sum(None) + own_biases.sum(None)
            - self.normaliser(&latent, &mut batch).dot(&floats(&lengths));
        let divergence = (log_variance.exp() + mean.square() - log_variance - 1.0).sum(None) / 2.0;
        Loss { value: (divergence * BETA - likelihood) / size as f64, users: mean }
    }

    fn freeze(&self) -> Checkpoint {
        let [mean, _] = self.encode(&self.histories.times(&self.first.detach()));
        Checkpoint::new(
            &[mean, self.items.shallow_clone()],
            ScoreFunction::Biased(Matrix::from_tensor(&self.biases).into_values()),
        )
    }
}
