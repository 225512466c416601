//! The networks of a fit, and the critic that the eraser and the decoys each learn to starve.

use recuse_compute::{Dense, Parameters, TensorRng};
use recuse_core::error::{Code, Result};
use recuse_core::numeric::{Activation, Mlp, Rng};
use tch::{Tensor, nn};

const CRITIC_HIDDEN: i64 = 64;
const CRITIC_WEIGHT_DECAY: f64 = 0.05;
/// He's start, shrunk to the variance of PyTorch's default.
const START_GAIN: f64 = 0.41;
/// Efforts and weights are powers of the number of fit users over this, within `SIZES`.
const USUAL_USERS: f64 = 4500.0;
const SIZES: (f64, f64) = (0.25, 12.0);

pub fn relative_size(users: i64) -> f64 {
    (users as f64 / USUAL_USERS).clamp(SIZES.0, SIZES.1)
}

/// The factor on a learning rate: 1 for the first half of the steps, then falling to zero.
pub fn decay(step: u32, steps: u32) -> f64 {
    (2.0 - 2.0 * f64::from(step) / f64::from(steps)).min(1.0)
}

fn check_finite(loss: &Tensor) -> Result<()> {
    match loss.double_value(&[]).is_finite() {
        true => Ok(()),
        false => Err(Code::TrainingFailed.because("training diverged; lower params.learning_rate")),
    }
}

/// One hidden layer of SiLU units, in training.
pub struct SiluNetwork {
    pub hidden: Dense,
    pub output: Dense,
}

impl SiluNetwork {
    pub fn new([inputs, hidden, outputs]: [i64; 3], parameters: &mut Parameters, rng: &mut Rng) -> Self {
        Self {
            hidden: parameters.dense(inputs, hidden, START_GAIN, rng),
            output: parameters.dense(hidden, outputs, START_GAIN, rng),
        }
    }

    /// One that starts by giving 0 for everything.
    pub fn silent([inputs, hidden, outputs]: [i64; 3], parameters: &mut Parameters, rng: &mut Rng) -> Self {
        Self {
            hidden: parameters.dense(inputs, hidden, START_GAIN, rng),
            output: parameters.dense(hidden, outputs, 0.0, rng),
        }
    }

    pub fn forward(&self, inputs: &Tensor) -> Tensor {
        self.output.forward(&self.hidden.forward(inputs).silu())
    }

    pub fn freeze(&self) -> Mlp {
        Mlp { hidden: self.hidden.freeze(), activation: Activation::Silu, output: self.output.freeze() }
    }
}

/// Regresses the contrasts on what a client would observe.
pub struct Critic {
    first: Dense,
    rest: SiluNetwork,
    /// The deviation of the noise on its inputs. With few users it would learn each of them otherwise.
    jitter: f64,
    pub optimiser: nn::Optimizer,
}

impl Critic {
    pub fn new(inputs: i64, contrasts: i64, learning_rate: f64, jitter: f64, rng: &mut Rng) -> Self {
        let mut parameters = Parameters::new();
        let first = parameters.dense(inputs, CRITIC_HIDDEN, START_GAIN, rng);
        let rest = SiluNetwork::new([CRITIC_HIDDEN, CRITIC_HIDDEN, contrasts], &mut parameters, rng);
        Self { first, rest, jitter, optimiser: parameters.adam_for_games(learning_rate, CRITIC_WEIGHT_DECAY) }
    }

    /// Its squared error. The gradient reaches `observed` reversed, so one backward pass trains both sides.
    pub fn error(&self, observed: &Tensor, contrasts: &Tensor, rng: &mut Rng) -> Tensor {
        let size = observed.size();
        let reversed = observed.detach() * 2.0 - observed + rng.normals(size[0], size[1], self.jitter);
        (self.rest.forward(&self.first.forward(&reversed).silu()) - contrasts).square().sum(None) / size[0] as f64
    }
}

/// One step of the critic's optimiser and of its opponent's.
pub fn step_all(loss: &Tensor, optimisers: &mut [&mut nn::Optimizer]) -> Result<()> {
    check_finite(loss)?;
    optimisers.iter_mut().for_each(|optimiser| optimiser.zero_grad());
    loss.backward();
    optimisers.iter_mut().for_each(|optimiser| optimiser.step());
    Ok(())
}
