//! The two measures of what erased vectors still tell: a critic, and the classes' moments.

use recuse_compute::{Dense, Parameters};
use recuse_core::numeric::Rng;
use tch::{Tensor, nn};

use super::network::START_GAIN;

const CRITIC_HIDDEN: [i64; 2] = [128, 64];
/// A column of this is added to the vectors, so that their second moments hold their means too.
const MEAN_COLUMN: f64 = 3.0;
/// A batch's share in the running moments.
const MOMENT_RATE: f64 = 0.1;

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

/// A running mean of `t z z'` for each contrast `t`. The paper's rate gap is 0 exactly where these are.
#[derive(Default)]
pub struct RunningMoments(Option<Tensor>);

impl RunningMoments {
    /// A term whose gradient is that of the moments' squared norm. The square of one batch's moments would be mostly
    /// sampling noise, so this multiplies them by those of the earlier batches.
    pub fn penalty(&mut self, erased: &Tensor, contrasts: &Tensor) -> Tensor {
        let rows = erased.pad([0, 1], "constant", MEAN_COLUMN);
        let moments = (contrasts.unsqueeze(2) * rows.unsqueeze(1)).flatten(1, 2).tr().mm(&rows) / rows.size()[0] as f64;
        let earlier = self.0.take().unwrap_or_else(|| moments.zeros_like());
        self.0 = Some(earlier.lerp(&moments.detach(), MOMENT_RATE));
        (earlier * moments).sum(None) * 2.0
    }
}
