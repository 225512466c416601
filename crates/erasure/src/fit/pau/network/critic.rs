use recuse_compute::{Dense, Parameters};
use recuse_core::numeric::Rng;
use tch::{Tensor, nn};

use super::layers::START_GAIN;

const CRITIC_HIDDEN: [i64; 2] = [128, 64];
/// Without it the critic learns its users by heart, and the eraser spends accuracy on hiding those alone.
const WEIGHT_DECAY: f64 = 0.2;

/// Regresses the contrasts on the erased vectors.
pub struct Critic {
    layers: [Dense; 3],
    /// Its learning rate is set before each step.
    pub optimiser: nn::Optimizer,
}

impl Critic {
    pub fn new(inputs: i64, contrasts: i64, rng: &mut Rng) -> Self {
        let mut parameters = Parameters::new();
        let [first, second] = CRITIC_HIDDEN;
        let layers = [(inputs, first), (first, second), (second, contrasts)]
            .map(|(from, to)| parameters.dense(from, to, START_GAIN, rng));
        Self { layers, optimiser: parameters.adam_for_games(0.0, WEIGHT_DECAY) }
    }

    /// Its squared error. The gradient reaches `observed` reversed, so one backward pass trains both sides.
    pub fn error(&self, observed: &Tensor, contrasts: &Tensor) -> Tensor {
        let reversed = observed.detach() * 2.0 - observed;
        let [first, second, last] = &self.layers;
        let guesses = last.forward(&second.forward(&first.forward(&reversed).silu()).silu());
        (&guesses - guesses.mean_dim(0, true, None) - contrasts).square().sum(None) / contrasts.size()[0] as f64
    }
}
