//! The `adv` baseline (Ganhör et al. 2022): a classifier of the attribute, behind a gradient
//! reversal, while the recommender trains.

use recuse_compute::{Dense, Parameters, indices, one_hot};
use recuse_core::dataset::{Classes, UserKey};
use recuse_core::numeric::Rng;
use tch::{Tensor, nn};

const HIDDEN: i64 = 64;
const LEARNING_RATE: f64 = 0.01;
/// The classifier takes this many steps for each of the recommender's. One that lags is only fooled.
const STEPS: usize = 5;
const MAX_ROWS: usize = 2048;

/// What the recommender is trained against.
#[derive(Clone, Copy)]
pub struct AdversaryConfig<'a> {
    pub classes: &'a Classes,
    /// The factor on the reversed gradient.
    pub weight: f64,
}

pub struct Adversary<'a> {
    config: AdversaryConfig<'a>,
    layers: [Dense; 2],
    optimiser: nn::Optimizer,
}

impl<'a> Adversary<'a> {
    pub fn new(config: AdversaryConfig<'a>, dim: i64, seed: u64) -> Self {
        // Its own draws, so that the recommender sees the batches that it would see alone.
        let rng = &mut Rng::new(seed);
        let mut parameters = Parameters::new();
        let classes = config.classes.count() as i64;
        let layers = [parameters.dense(dim, HIDDEN, 0.5, rng), parameters.dense(HIDDEN, classes, 0.1, rng)];
        Self { config, layers, optimiser: parameters.adam(LEARNING_RATE, 1e-3) }
    }

    /// Trains the classifier on a batch's vectors, and returns the term for the recommender's loss.
    pub fn reversed_loss(&mut self, users: &[UserKey], vectors: &Tensor) -> Option<Tensor> {
        let AdversaryConfig { classes, weight } = self.config;
        let labelled = users.iter().enumerate().filter_map(|(row, &user)| Some((row, classes.of(user)?)));
        let (rows, truth): (Vec<_>, Vec<_>) = labelled.take(MAX_ROWS).unzip();
        if rows.len() < 2 {
            return None;
        }
        let vectors = vectors.index_select(0, &indices(rows));
        let labels = one_hot(&truth, classes.count());
        // Standardised, or the recommender could hide the attribute by making it small.
        let inputs = (&vectors - vectors.mean_dim(0, true, None)) / (vectors.std_dim(0, false, true) + 1e-6);
        let balanced = &labels / (labels.sum_dim_intlist(0, true, None).clamp_min(1.0) * classes.count() as f64);
        let [hidden, output] = &self.layers;
        let error = |inputs: &Tensor| {
            -(output.forward(&hidden.forward(inputs).relu()).log_softmax(1, None) * &balanced).sum(None)
        };
        for _ in 0..STEPS {
            self.optimiser.backward_step(&error(&inputs.detach()));
        }
        // The classifier's own share of this gradient is cleared before its next step.
        Some(error(&inputs) * -weight)
    }
}
