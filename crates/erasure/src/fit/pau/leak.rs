//! The measures of what an erasure leaves: a critic, and the classes' moments.

use recuse_compute::{Dense, Parameters};
use recuse_core::numeric::Rng;
use tch::{Tensor, nn};

use super::network::START_GAIN;

const CRITIC_HIDDEN: [i64; 2] = [128, 64];
/// A column of this is added to the vectors, so that their second moments hold their means too.
const MEAN_COLUMN: f64 = 3.0;

/// Regresses the contrasts on the erased vectors.
pub struct Critic {
    layers: [Dense; 3],
    pub optimiser: nn::Optimizer,
}

impl Critic {
    pub fn new(inputs: i64, contrasts: i64, learning_rate: f64, rng: &mut Rng) -> Self {
        let mut parameters = Parameters::new();
        let [first, second] = CRITIC_HIDDEN;
        let layers = [(inputs, first), (first, second), (second, contrasts)]
            .map(|(from, to)| parameters.dense(from, to, START_GAIN, rng));
        Self { layers, optimiser: parameters.adam_for_games(learning_rate, 0.0) }
    }

    /// Its squared error. The gradient reaches `observed` reversed, so one backward pass trains both sides.
    pub fn error(&self, observed: &Tensor, contrasts: &Tensor) -> Tensor {
        let reversed = observed.detach() * 2.0 - observed;
        let [first, second, last] = &self.layers;
        let guesses = last.forward(&second.forward(&first.forward(&reversed).silu()).silu());
        (&guesses - guesses.mean_dim(0, true, None) - contrasts).square().sum(None) / contrasts.size()[0] as f64
    }
}

/// `mean(t z z')` for each contrast `t`. The paper's rate gap is 0 exactly where these are.
pub fn second_moments(erased: &Tensor, contrasts: &Tensor) -> Tensor {
    let rows = erased.pad([0, 1], "constant", MEAN_COLUMN);
    (contrasts.unsqueeze(2) * rows.unsqueeze(1)).flatten(1, 2).tr().mm(&rows) / rows.size()[0] as f64
}

/// The recent batches' mean of a moment that is to become 0.
pub struct RunningMoment {
    mean: Option<Tensor>,
    /// A batch's share in it.
    rate: f64,
}

impl RunningMoment {
    pub fn new(rate: f64) -> Self {
        Self { mean: None, rate }
    }

    /// A term whose gradient is that of the moment's squared norm. The square of one batch's moment would be mostly
    /// sampling noise, so this multiplies it by that of the earlier batches.
    pub fn penalty(&mut self, of_batch: &Tensor) -> Tensor {
        let earlier = self.mean.take().unwrap_or_else(|| of_batch.zeros_like());
        self.mean = Some(earlier.lerp(&of_batch.detach(), self.rate));
        (earlier * of_batch).sum(None) * 2.0
    }
}
