//! The default eraser: a residual network that leaves a critic nothing to learn, at the least change in scores.
//!
//! It works in whitened space, in the directions that the guard keeps, so it spends nothing on what the
//! guard removes anyway. `docs/erasure.md` gives the reasons and the figures.

use recuse_compute::{Dense, Parameters, TensorRng, identity_like};
use recuse_core::erasure::Residual;
use recuse_core::error::Result;
use recuse_core::numeric::Rng;
use recuse_core::progress::Progress;
use tch::{Kind, Tensor};

use super::critic::{Critic, SiluNetwork, decay, relative_size, step_all};
use super::settings::Settings;
use super::tilt::{missed_by, tilted_directions};
use super::whitening::{Whitening, basis};

/// The network sees this many principal axes, beside the concept's directions. So wide vectors cost it no more.
const WORKING_AXES: i64 = 64;
const HIDDEN: i64 = 128;
const CRITIC_RATE: f64 = 5e-3;
/// The network is unused where the second moments differ by the first of these times what chance gives, and
/// has its full effect from the second. Near chance, it would learn noise and print it on new users.
const TOLERATED: f64 = 1.25;
const CLEAR: f64 = 3.75;

/// What grows or shrinks with the data. The constants were chosen on ML-1M, its look-alike and LFM-2b.
struct Effort {
    steps: u32,
    batch: usize,
    learning_rate: f64,
    critic_weight: f64,
    rate_weight: f64,
    jitter: f64,
    /// Of the covariance with one contrast, how much the guard may leave.
    linear_leak: f64,
}

impl Effort {
    fn new(settings: Settings, users: i64) -> Self {
        let size = relative_size(users);
        let ample = size.max(1.0);
        Self {
            steps: settings.steps.unwrap_or((500.0 * size.powf(0.7)) as u32),
            batch: (512.0 * size.powf(0.45)) as usize,
            learning_rate: settings.learning_rate / ample.sqrt(),
            critic_weight: 0.6 * size.sqrt() * settings.strength,
            rate_weight: 0.25 * size.powf(0.3) * settings.strength * settings.rate_weight,
            jitter: 0.3 / ample,
            linear_leak: 0.035 / ample.powf(0.1) / (settings.strength * settings.linear_weight).sqrt(),
        }
    }
}

pub struct Fitted {
    pub network: Residual,
    /// Less a linear function of the vectors, so that a guard which is fitted on them finds the tilted directions.
    pub contrasts: Tensor,
}

/// `contrasts` has a row for each of `vectors`. Without a `score_metric`, all shifts of a vector matter alike.
pub fn fit(
    vectors: &Tensor,
    whitening: &Whitening,
    contrasts: &Tensor,
    score_metric: Option<Tensor>,
    settings: Settings,
    progress: &Progress,
) -> Result<Fitted> {
    let effort = Effort::new(settings, vectors.size()[0]);
    let metric = score_metric.unwrap_or_else(|| identity_like(&whitening.whiten));
    let metric = whitening.restore.mm(&metric).mm(&whitening.restore.tr());
    // So that moving everyone to the mean would cost 1.
    let metric = &metric / metric.trace().clamp_min(1e-300);

    let cross = whitening.cross_covariance(vectors, contrasts);
    let removed = tilted_directions(&cross, &metric, effort.linear_leak * (contrasts.size()[1] as f64).sqrt());
    let contrasts = contrasts - whitening.project(vectors, &whitening.whiten.mm(&missed_by(&removed, &cross)));

    let working = working_axes(whitening, &removed);
    let removed = working.tr().mm(&removed);
    let keep = identity_like(&removed) - removed.mm(&removed.tr());
    let read = whitening.whiten.mm(&working);
    let objective =
        Objective::new(whitening.project(vectors, &read), &contrasts, &keep, &working.tr().mm(&metric).mm(&working));
    let network = objective.train(&effort, &mut Rng::new(settings.seed), progress)?;

    let write = keep.mm(&working.tr()).mm(&whitening.restore) * objective.need();
    Ok(Fitted { network: in_own_units(&network, &whitening.mean, &read, &write), contrasts })
}

/// An orthonormal basis of the widest principal axes and the `concept`'s directions, in whitened space.
pub fn working_axes(whitening: &Whitening, concept: &Tensor) -> Tensor {
    let widest = identity_like(&whitening.restore).narrow(1, 0, whitening.axes().min(WORKING_AXES));
    basis(&Tensor::cat(&[&widest, concept], 1))
}

/// For a network between working coordinates, one that takes a vector and gives its shift.
fn in_own_units(network: &SiluNetwork, mean: &Tensor, read: &Tensor, write: &Tensor) -> Residual {
    let SiluNetwork { hidden, output } = network;
    let [hidden_weight, output_weight, output_bias] =
        [&hidden.weight, &output.weight, &output.bias].map(|part| part.to_kind(Kind::Double));
    let weight = hidden_weight.mm(&read.tr());
    let hidden = Dense { bias: &hidden.bias - weight.mv(&mean.view(-1)), weight };
    let output = Dense { weight: write.tr().mm(&output_weight), bias: write.tr().mv(&output_bias) };
    Residual(SiluNetwork { hidden, output }.freeze())
}

/// All in working coordinates.
struct Objective {
    inputs: Tensor,
    contrasts: Tensor,
    /// The projection that the guard makes.
    keep: Tensor,
    metric: Tensor,
    /// What the guard alone would leave, and its second moments.
    guarded: Tensor,
    start: Tensor,
}

impl Objective {
    fn new(inputs: Tensor, contrasts: &Tensor, keep: &Tensor, metric: &Tensor) -> Self {
        let keep = keep.to_kind(Kind::Float);
        let guarded = inputs.mm(&keep);
        Self {
            start: moments(&guarded, contrasts),
            inputs,
            contrasts: contrasts.shallow_clone(),
            keep,
            metric: metric.to_kind(Kind::Float),
            guarded,
        }
    }

    /// From 0 to 1, how clearly the guard alone leaves something to erase.
    fn need(&self) -> f64 {
        let squared = |rows: &Tensor| rows.square().sum_dim_intlist(1, false, None);
        let by_chance =
            (squared(&self.contrasts) * squared(&self.guarded).square()).mean(None) / self.inputs.size()[0] as f64;
        let ratio = (self.start.square().sum(None) / by_chance.clamp_min(1e-30)).double_value(&[]);
        ((ratio - TOLERATED) / (CLEAR - TOLERATED)).clamp(0.0, 1.0)
    }

    fn train(&self, effort: &Effort, rng: &mut Rng, progress: &Progress) -> Result<SiluNetwork> {
        let dim = self.inputs.size()[1];
        let mut parameters = Parameters::new();
        let network = SiluNetwork::silent([dim, HIDDEN, dim], &mut parameters, rng);
        let mut optimiser = parameters.adam_for_games(effort.learning_rate, 0.0);
        let mut critic = Critic::new(dim, self.contrasts.size()[1], CRITIC_RATE, effort.jitter, rng);
        for step in 0..effort.steps {
            progress.check()?;
            optimiser.set_lr(effort.learning_rate * decay(step, effort.steps));
            let loss = self.loss(&network, &critic, effort, rng);
            step_all(&loss, &mut [&mut optimiser, &mut critic.optimiser])?;
        }
        Ok(network)
    }

    fn loss(&self, network: &SiluNetwork, critic: &Critic, effort: &Effort, rng: &mut Rng) -> Tensor {
        let rows = rng.rows(effort.batch, self.inputs.size()[0]);
        let [inputs, before, contrasts] =
            [&self.inputs, &self.guarded, &self.contrasts].map(|all| all.index_select(0, &rows));
        let shift = network.forward(&inputs).mm(&self.keep);
        let after = &before + &shift;

        let score_change = (shift.mm(&self.metric) * &shift).sum(None) / effort.batch as f64;
        // Everyone's moments at the start, plus the batch's change: far less noisy than the batch's own moments.
        let second_moments = &self.start + moments(&after, &contrasts) - moments(&before, &contrasts);
        // A shift that moves the classes' means apart would turn the guard that is fitted afterwards.
        let first_moments = contrasts.tr().mm(&shift) / effort.batch as f64;
        score_change
            + critic.error(&after, &contrasts, rng) * effort.critic_weight
            + second_moments.square().sum(None) * effort.rate_weight
            + first_moments.square().sum(None)
    }
}

/// `mean(t z z')` for each contrast `t`. The paper's rate gap is 0 exactly where these are.
fn moments(rows: &Tensor, contrasts: &Tensor) -> Tensor {
    (contrasts.unsqueeze(2) * rows.unsqueeze(1)).flatten(1, 2).tr().mm(rows) / rows.size()[0] as f64
}
