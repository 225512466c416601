//! The default eraser: the paper's rate objective, made to keep a recommender usable.
//!
//! A residual network is trained *through* the guard, so it spends nothing on what the guard will
//! remove anyway. Its loss is the change in scores, plus `strength` times three measures of what the
//! output still tells: the rate gap (second moments), a kernel statistic (all the rest) and the
//! lists' imbalance. `docs/erasure.md` gives the reasons and the figures.

use std::f64::consts::TAU;

use recuse_compute::{MatrixExt, Parameters, TensorRng, indices, ridge};
use recuse_core::dataset::UserKey;
use recuse_core::erasure::{Params, Residual};
use recuse_core::error::{Code, Result};
use recuse_core::numeric::Rng;
use recuse_core::progress::Progress;
use recuse_core::ranking::RankingContext;
use tch::{Kind, Tensor};

use super::exposure::Candidates;
use super::rate::{class_rate, rate};
use super::residual::ResidualFitter;
use super::targets::Targets;
use super::tilt::Tilt;
use super::whitened::Whitened;
use crate::cohort::Cohort;

/// These four bring the terms to one scale, so that each of the caller's weights is 1 by default.
const RATE_WEIGHT: f64 = 0.3;
const KERNEL_WEIGHT: f64 = 400.0;
const LIST_WEIGHT: f64 = 0.6;
const LINEAR_WEIGHT: f64 = 0.5;
const FOURIER_FEATURES: i64 = 128;
/// A step works on at most this many users.
const BATCH: usize = 5000;
/// The best items of this many users say which shifts of a vector matter.
const METRIC_USERS: usize = 1000;
/// After this many steps the batch is drawn again, and its best items are looked up again.
const STAGE: u32 = 50;

/// `Params` with every setting of this method present.
struct Settings {
    strength: f64,
    rate_weight: f64,
    kernel_weight: f64,
    list_weight: f64,
    linear_weight: f64,
    lambda: f64,
    flood: f64,
    steps: u32,
    learning_rate: f64,
    seed: u32,
}

impl Settings {
    fn of(params: &Params) -> Option<Self> {
        Some(Self {
            strength: params.strength?,
            rate_weight: params.rate_weight?,
            kernel_weight: params.kernel_weight?,
            list_weight: params.list_weight?,
            linear_weight: params.linear_weight?,
            lambda: params.lambda?,
            flood: params.flood?,
            steps: params.steps?,
            learning_rate: params.learning_rate?,
            seed: params.seed?,
        })
    }

    /// Constant for the first half of the steps, then falling to zero.
    fn learning_rate_at(&self, step: u32) -> f64 {
        self.learning_rate * (2.0 - 2.0 * f64::from(step) / f64::from(self.steps)).min(1.0)
    }
}

pub fn fit(
    params: &Params,
    cohort: &Cohort,
    targets: &Targets,
    ranking: Option<RankingContext>,
    progress: &Progress,
) -> Result<(Residual, Tilt)> {
    let settings = Settings::of(params).ok_or_else(|| Code::Internal.because("a configuration lacks a setting"))?;
    let vectors = cohort.vectors.tensor();
    let metric = score_metric(cohort, &vectors, ranking);

    let whitened = Whitened::new(&vectors);
    let tilt = Tilt::choose(&whitened, targets, &metric, LINEAR_WEIGHT * settings.linear_weight * settings.strength);
    let space = Space::new(&vectors, &whitened, &targets.memberships, &tilt.apply(&whitened, targets));

    let objective = Objective {
        metric: space.score_metric(&metric),
        flood_level: rate(&unit_scale(&space.inputs)).double_value(&[]) * settings.flood,
        space,
        settings,
    };
    let network = train(&objective, cohort, ranking, progress)?;
    Ok((network.freeze(&objective.space.mean, &objective.space.scale), tilt))
}

/// Which shifts of a vector matter. Without scores to keep, all matter alike.
fn score_metric(cohort: &Cohort, vectors: &Tensor, ranking: Option<RankingContext>) -> Tensor {
    let Some(ranking) = ranking else { return Tensor::eye(vectors.size()[1], (Kind::Float, vectors.device())) };
    let users = cohort.users.len().min(METRIC_USERS);
    Candidates::near(ranking, &cohort.users[..users], &vectors.narrow(0, 0, users as i64)).score_metric()
}

fn train(
    objective: &Objective,
    cohort: &Cohort,
    ranking: Option<RankingContext>,
    progress: &Progress,
) -> Result<ResidualFitter> {
    let Objective { space, settings, .. } = objective;
    let mut rng = Rng::new(settings.seed.into());
    let mut parameters = Parameters::new();
    let network = ResidualFitter::new(space.inputs.size()[1], &mut parameters, &mut rng);
    let mut optimiser = parameters.adam(settings.learning_rate, 0.0);
    let erase = |batch: &Minibatch| through_guard(&network.forward(&batch.inputs), &batch.guarded_contrasts);
    let look_up = |ranking, batch: &Minibatch| Candidates::near(ranking, &batch.users, &space.restore(&erase(batch)));

    // The network starts as the identity, so these are the lists that the guard alone would give.
    let mut batch = space.batch(cohort, &mut rng);
    let candidates = ranking.filter(|_| settings.list_weight > 0.0).map(|ranking| look_up(ranking, &batch));
    let mut lists = candidates
        .map(|candidates| ListTerm {
            weight: settings.list_weight * candidates.need(&batch.guarded_contrasts),
            candidates,
        })
        .filter(|term| term.weight > 0.0);

    for step in 0..settings.steps {
        progress.check()?;
        if step > 0 && step.is_multiple_of(STAGE) {
            batch = space.batch(cohort, &mut rng);
            if let Some((term, ranking)) = lists.as_mut().zip(ranking) {
                term.candidates = look_up(ranking, &batch);
            }
        }

        let loss = objective.loss(&erase(&batch), &batch, lists.as_ref(), &mut rng);
        if !loss.double_value(&[]).is_finite() {
            return Err(Code::TrainingFailed.because("training diverged; lower params.learning_rate"));
        }
        optimiser.set_lr(settings.learning_rate_at(step));
        optimiser.backward_step(&loss);
    }
    Ok(network)
}

struct ListTerm {
    candidates: Candidates,
    weight: f64,
}

struct Objective {
    settings: Settings,
    space: Space,
    metric: Tensor,
    flood_level: f64,
}

impl Objective {
    fn loss(&self, erased: &Tensor, batch: &Minibatch, lists: Option<&ListTerm>, rng: &mut Rng) -> Tensor {
        let Settings { strength, rate_weight, kernel_weight, lambda, .. } = self.settings;
        let shift = erased - &batch.inputs;
        let unit = unit_scale(erased);

        let rate_gap = (rate(&unit) - self.flood_level).abs() * lambda - class_rate(&unit, &batch.memberships);
        let mut leak = rate_gap * (RATE_WEIGHT * rate_weight)
            + dependence(erased, &batch.contrasts, rng) * (KERNEL_WEIGHT * kernel_weight);
        if let Some(ListTerm { candidates, weight }) = lists {
            leak +=
                candidates.imbalance(&self.space.restore(erased), &batch.guarded_contrasts) * (LIST_WEIGHT * weight);
        }

        let score_change = (shift.mm(&self.metric) * &shift).sum(None) / batch.users.len() as f64;
        score_change + leak * strength
    }
}

/// The cohort's vectors with mean 0 and variance 1 in each column, and what is known of their classes.
struct Space {
    mean: Tensor,
    scale: Tensor,
    inputs: Tensor,
    memberships: Tensor,
    contrasts: Tensor,
    /// The mixtures of the contrasts that the guard has directions for.
    mixtures: Tensor,
}

struct Minibatch {
    users: Vec<UserKey>,
    inputs: Tensor,
    memberships: Tensor,
    contrasts: Tensor,
    guarded_contrasts: Tensor,
}

impl Space {
    /// `targets` are the guard's. The rates need `memberships` that are probabilities.
    fn new(vectors: &Tensor, whitened: &Whitened, memberships: &Tensor, targets: &Targets) -> Self {
        let mean = vectors.mean_dim(0, true, None);
        let deviation = vectors.std_dim(0, false, true);
        let scale = deviation.clamp_min((deviation.max().double_value(&[]) * 1e-3).max(1e-20));
        let mixtures = whitened.concept_directions(targets).1.to_kind(Kind::Float);
        Self {
            inputs: (vectors - &mean) / &scale,
            mean,
            scale,
            memberships: memberships.shallow_clone(),
            contrasts: targets.contrasts().to_kind(Kind::Float) / (mixtures.size()[1].max(1) as f64).sqrt(),
            mixtures,
        }
    }

    fn restore(&self, standardised: &Tensor) -> Tensor {
        standardised * &self.scale + &self.mean
    }

    fn batch(&self, cohort: &Cohort, rng: &mut Rng) -> Minibatch {
        let mut rows: Vec<usize> = (0..cohort.users.len()).collect();
        rng.shuffle(&mut rows);
        rows.truncate(BATCH);
        let users = rows.iter().map(|&row| cohort.users[row]).collect();
        let rows = indices(rows);
        let contrasts = self.contrasts.index_select(0, &rows);
        let contrasts = &contrasts - contrasts.mean_dim(0, true, None);
        let inputs = self.inputs.index_select(0, &rows);
        let memberships = self.memberships.index_select(0, &rows);
        Minibatch { users, inputs, memberships, guarded_contrasts: contrasts.mm(&self.mixtures), contrasts }
    }

    /// Scaled so that moving everyone to the mean would cost 1.
    fn score_metric(&self, unscaled: &Tensor) -> Tensor {
        let metric = unscaled * self.scale.tr().mm(&self.scale);
        let covariance = self.inputs.tr().mm(&self.inputs) / self.inputs.size()[0] as f64;
        &metric / (&metric * covariance).sum(None).clamp_min(1e-30)
    }
}

/// Standardised rows, shrunk to a mean squared length of 1 as the rates expect.
fn unit_scale(rows: &Tensor) -> Tensor {
    rows / (rows.size()[1] as f64).sqrt()
}

/// The guard's projection in a form that autograd can follow: `z - z A (C' A)⁻¹ C'`, where `C` is
/// the cross-covariance with the contrasts and `A = Σ⁻¹ C`.
fn through_guard(rows: &Tensor, contrasts: &Tensor) -> Tensor {
    let centred = rows - rows.mean_dim(0, true, None);
    let count = rows.size()[0] as f64;
    let cross = centred.tr().mm(contrasts) / count;
    let proj_right =
        ridge(&(centred.tr().mm(&centred) / count).to_kind(Kind::Double), 1e-4, &cross.to_kind(Kind::Double));
    let proj_left = ridge(&cross.to_kind(Kind::Double).tr().mm(&proj_right), 1e-9, &cross.to_kind(Kind::Double).tr());
    rows - centred.mm(&proj_right.to_kind(Kind::Float)).mm(&proj_left.to_kind(Kind::Float))
}

/// HSIC (Gretton et al. 2005) with a Gaussian kernel, through random Fourier features. They are drawn
/// anew at each step, so the network cannot learn its way round them.
fn dependence(rows: &Tensor, contrasts: &Tensor, rng: &mut Rng) -> Tensor {
    let count = rows.size()[0];
    let dim = rows.size()[1];
    let phases = rng.uniforms(FOURIER_FEATURES) * TAU;
    let features = phases.addmm(rows, &rng.normals(dim, FOURIER_FEATURES, (2.0 / dim as f64).sqrt())).cos();
    (contrasts.tr().mm(&features) / count as f64).square().sum(None) * (2.0 / FOURIER_FEATURES as f64)
}
