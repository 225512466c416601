//! The default eraser: a residual network that leaves a critic nothing to learn, at the least change in scores.
//!
//! It works in whitened space, in the directions that the guard keeps, so it spends nothing on what the
//! guard removes anyway. `docs/erasure.md` gives the reasons and the figures.

use itertools::Itertools;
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

/// Where vectors move, a second observer sees the mean of up to this many of one user's. Small leaks add up there.
const MAX_POOLED: i64 = 8;

/// The weights at the usual size and the default strength.
struct Weights {
    critic: f64,
    rate: f64,
    jitter: f64,
    linear_leak: f64,
    /// A factor on `params.learning_rate`.
    pace: f64,
}

/// Chosen on ML-1M, its look-alike and LFM-2b.
const FOR_STILL_VECTORS: Weights = Weights { critic: 0.6, rate: 0.25, jitter: 0.3, linear_leak: 0.035, pace: 1.0 };
/// Chosen on ML-1M. Such vectors are far from Gaussian, so second moments say less, and the critic must do more.
const FOR_MOVING_VECTORS: Weights = Weights { critic: 1.8, rate: 0.1, jitter: 0.1, linear_leak: 0.02, pace: 1.5 };

/// What grows or shrinks with the data.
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
    fn new(settings: Settings, samples: Samples) -> Self {
        let weights = if samples.per_user > 1 { FOR_MOVING_VECTORS } else { FOR_STILL_VECTORS };
        // One user's samples are alike, so they count as the root of their number.
        let size = relative_size(samples.vectors.size()[0] / samples.per_user.isqrt());
        let ample = size.max(1.0);
        Self {
            steps: settings.steps.unwrap_or((500.0 * size.powf(0.7)) as u32),
            batch: (512.0 * size.powf(0.45)) as usize,
            learning_rate: settings.learning_rate * weights.pace / ample.sqrt(),
            critic_weight: weights.critic * size.sqrt() * settings.strength,
            rate_weight: weights.rate * size.powf(0.3) * settings.strength * settings.rate_weight,
            jitter: weights.jitter / ample,
            linear_leak: weights.linear_leak / ample.powf(0.1) / (settings.strength * settings.linear_weight).sqrt(),
        }
    }
}

pub struct Fitted {
    pub network: Residual,
    /// Less a linear function of the vectors, so that a guard which is fitted on them finds the tilted directions.
    pub contrasts: Tensor,
}

/// Both have a row for each sample, and each user has `per_user` rows in a row.
#[derive(Clone, Copy)]
pub struct Samples<'a> {
    pub vectors: &'a Tensor,
    pub contrasts: &'a Tensor,
    pub per_user: i64,
}

/// Without a `score_metric`, all shifts of a vector matter alike.
pub fn fit(
    samples: Samples,
    whitening: &Whitening,
    score_metric: Option<Tensor>,
    settings: Settings,
    progress: &Progress,
) -> Result<Fitted> {
    let Samples { vectors, contrasts, per_user } = samples;
    let effort = Effort::new(settings, samples);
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
    let samples = Samples { vectors: &whitening.project(vectors, &read), contrasts: &contrasts, per_user };
    let objective = Objective::new(samples, &keep, &working.tr().mm(&metric).mm(&working));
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

/// All in working coordinates. The samples stand in groups, each of one user: groups x pooled x dim.
struct Objective {
    inputs: Tensor,
    /// What the guard alone would leave.
    guarded: Tensor,
    /// A row for each group.
    contrasts: Tensor,
    /// The projection that the guard makes.
    keep: Tensor,
    metric: Tensor,
}

/// Sees single vectors, or the mean of each group, and is to learn nothing from them.
struct Observer {
    /// For a group's mean: the factor that gives it a single vector's variance.
    pooling: Option<f64>,
    /// The second moments of what it sees with the guard alone.
    start: Tensor,
    critic: Critic,
}

/// Rows of vectors, and their contrasts.
fn observe(pooling: Option<f64>, groups: &Tensor, contrasts: &Tensor) -> (Tensor, Tensor) {
    match pooling {
        Some(factor) => (groups.mean_dim(1, false, None) * factor, contrasts.shallow_clone()),
        None => (groups.flatten(0, 1), contrasts.repeat_interleave_self_int(groups.size()[1], 0, None)),
    }
}

impl Objective {
    fn new(samples: Samples, keep: &Tensor, metric: &Tensor) -> Self {
        let pooled = samples.per_user.min(MAX_POOLED);
        // Each group takes its samples from all over the user's history.
        let grouped = |rows: &Tensor| {
            rows.view([-1, pooled, samples.per_user / pooled, rows.size()[1]]).transpose(1, 2).flatten(0, 1)
        };
        let keep = keep.to_kind(Kind::Float);
        let inputs = grouped(samples.vectors);
        Self {
            guarded: inputs.matmul(&keep),
            inputs,
            contrasts: grouped(samples.contrasts).mean_dim(1, false, None),
            keep,
            metric: metric.to_kind(Kind::Float),
        }
    }

    /// How each observer pools.
    fn poolings(&self) -> Vec<Option<f64>> {
        let means = self.guarded.mean_dim(1, false, None);
        let factor =
            (self.guarded.square().mean(None) / means.square().mean(None).clamp_min(1e-12)).sqrt().double_value(&[]);
        if self.inputs.size()[1] > 1 { vec![None, Some(factor)] } else { vec![None] }
    }

    /// From 0 to 1, how clearly the guard alone leaves something to erase.
    fn need(&self) -> f64 {
        let excess = |pooling| {
            let (rows, contrasts) = observe(pooling, &self.guarded, &self.contrasts);
            let squared = |rows: &Tensor| rows.square().sum_dim_intlist(1, false, None);
            let by_chance = (squared(&contrasts) * squared(&rows).square()).mean(None) / rows.size()[0] as f64;
            (moments(&rows, &contrasts).square().sum(None) / by_chance.clamp_min(1e-30)).double_value(&[])
        };
        let ratio = self.poolings().into_iter().map(excess).fold(0.0, f64::max);
        ((ratio - TOLERATED) / (CLEAR - TOLERATED)).clamp(0.0, 1.0)
    }

    fn train(&self, effort: &Effort, rng: &mut Rng, progress: &Progress) -> Result<SiluNetwork> {
        let dim = self.inputs.size()[2];
        let mut parameters = Parameters::new();
        let network = SiluNetwork::silent([dim, HIDDEN, dim], &mut parameters, rng);
        let mut optimiser = parameters.adam_for_games(effort.learning_rate, 0.0);
        let observer = |pooling| {
            let (rows, contrasts) = observe(pooling, &self.guarded, &self.contrasts);
            let critic = Critic::new(dim, contrasts.size()[1], CRITIC_RATE, effort.jitter, rng);
            Observer { pooling, start: moments(&rows, &contrasts), critic }
        };
        let mut observers = self.poolings().into_iter().map(observer).collect_vec();

        for step in 0..effort.steps {
            progress.check()?;
            optimiser.set_lr(effort.learning_rate * decay(step, effort.steps));
            let loss = self.loss(&network, &observers, effort, rng);
            let critics = observers.iter_mut().map(|observer| &mut observer.critic.optimiser);
            step_all(&loss, &mut critics.chain([&mut optimiser]).collect_vec())?;
        }
        Ok(network)
    }

    fn loss(&self, network: &SiluNetwork, observers: &[Observer], effort: &Effort, rng: &mut Rng) -> Tensor {
        let size = self.inputs.size();
        let groups = rng.rows(effort.batch / size[1] as usize, size[0]);
        let [inputs, before, contrasts] =
            [&self.inputs, &self.guarded, &self.contrasts].map(|all| all.index_select(0, &groups));
        let shifts = network.forward(&inputs).matmul(&self.keep);
        let after = &before + &shifts;

        let leak = |observer: &Observer| {
            let (old, _) = observe(observer.pooling, &before, &contrasts);
            let (new, contrasts) = observe(observer.pooling, &after, &contrasts);
            // Everyone's moments at the start, plus the batch's change: far less noisy than the batch's own moments.
            let second_moments = &observer.start + moments(&new, &contrasts) - moments(&old, &contrasts);
            observer.critic.error(&new, &contrasts, rng) * effort.critic_weight
                + second_moments.square().sum(None) * effort.rate_weight
        };
        let leaks: Tensor = observers.iter().map(leak).sum();

        let (shifts, contrasts) = observe(None, &shifts, &contrasts);
        let count = shifts.size()[0] as f64;
        let score_change = (shifts.mm(&self.metric) * &shifts).sum(None) / count;
        // A shift that moves the classes' means apart would turn the guard that is fitted afterwards.
        let first_moments = contrasts.tr().mm(&shifts) / count;
        score_change + leaks + first_moments.square().sum(None)
    }
}

/// `mean(t z z')` for each contrast `t`. The paper's rate gap is 0 exactly where these are.
fn moments(rows: &Tensor, contrasts: &Tensor) -> Tensor {
    (contrasts.unsqueeze(2) * rows.unsqueeze(1)).flatten(1, 2).tr().mm(rows) / rows.size()[0] as f64
}
