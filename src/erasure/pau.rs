//! The default eraser: the paper's rate objective, made to keep a recommender usable.
//!
//! A residual network is trained *through* the guard, so it spends nothing on what the guard will
//! remove anyway. Its loss is the change in scores, plus `strength` times three measures of what the
//! output still tells: the rate gap (second moments), a kernel statistic (all the rest) and the
//! lists' imbalance. `docs/erasure.md` gives the reasons and the figures.

use std::f64::consts::TAU;

use tch::{Kind, Tensor};

use super::exposure::Candidates;
use super::rate::{class_rate, rate};
use super::residual::{Residual, ResidualFitter};
use super::targets::Targets;
use super::tilt::Tilt;
use super::whitened::Whitened;
use super::{Base, Cohort, Params};
use crate::dataset::UserKey;
use crate::error::{Code, Result};
use crate::numeric::{Draws, Parameters, Progress, indices, ridge};

pub const DEFAULTS: Params = Params {
    strength: Some(1.0),
    rate_weight: Some(1.0),
    kernel_weight: Some(1.0),
    list_weight: Some(1.0),
    linear_weight: Some(1.0),
    lambda: Some(1.0),
    flood: Some(0.0),
    steps: Some(100),
    learning_rate: Some(0.01),
    seed: Some(0),
    ..Params::NONE
};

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

pub fn fit(
    params: &Params,
    base: Base,
    cohort: &Cohort,
    targets: &Targets,
    progress: &Progress,
) -> Result<(Residual, Tilt)> {
    let Params {
        strength: Some(strength),
        rate_weight: Some(rate_weight),
        kernel_weight: Some(kernel_weight),
        list_weight: Some(list_weight),
        linear_weight: Some(linear_weight),
        lambda: Some(lambda),
        flood: Some(flood),
        steps: Some(steps),
        learning_rate: Some(learning_rate),
        seed: Some(seed),
        ..
    } = *params
    else {
        return Err(Code::Internal.because("a recipe lacks a setting"));
    };
    let (vectors, few) = (cohort.vectors.tensor(), cohort.users.len().min(METRIC_USERS));
    let metric = Candidates::near(base, &cohort.users[..few], &vectors.narrow(0, 0, few as i64)).score_metric();
    let whitened = Whitened::new(&vectors);
    let tilt = Tilt::choose(&whitened, targets, &metric, LINEAR_WEIGHT * linear_weight * strength);
    let space = Space::new(&vectors, &whitened, &targets.memberships, &tilt.apply(&whitened, targets));
    let (metric, mut draws, mut parameters) = (space.score_metric(&metric), Draws::new(seed.into()), Parameters::new());
    let network = ResidualFitter::new(space.inputs.size()[1], &mut parameters, &mut draws);
    let mut optimiser = parameters.adam(learning_rate, 0.0);
    let flood_level = rate(&unit_scale(&space.inputs)).double_value(&[]) * flood;

    let mut batch = space.batch(cohort, &mut draws);
    let erase = |batch: &Batch| through_guard(&network.forward(&batch.inputs), &batch.telling);
    let look = |batch: &Batch| Candidates::near(base, &batch.users, &space.restore(&erase(batch)));
    // The network starts as the identity, so these are the lists that the guard alone would give.
    let mut lists = (list_weight > 0.0).then(|| look(&batch));
    let list_weight = list_weight * lists.as_ref().map_or(0.0, |lists| lists.need(&batch.telling));
    lists = lists.filter(|_| list_weight > 0.0);
    for start in (0..steps).step_by(STAGE as usize) {
        if start > 0 {
            batch = space.batch(cohort, &mut draws);
            lists = lists.map(|_| look(&batch));
        }
        for step in start..steps.min(start + STAGE) {
            progress.check()?;
            let erased = erase(&batch);
            let (shift, unit) = (&erased - &batch.inputs, unit_scale(&erased));
            let rate_gap = (rate(&unit) - flood_level).abs() * lambda - class_rate(&unit, &batch.memberships);
            let mut leak = rate_gap * (RATE_WEIGHT * rate_weight)
                + dependence(&erased, &batch.contrasts, &mut draws) * (KERNEL_WEIGHT * kernel_weight);
            if let Some(lists) = &lists {
                leak += lists.imbalance(&space.restore(&erased), &batch.telling) * (LIST_WEIGHT * list_weight);
            }
            let loss = (shift.mm(&metric) * &shift).sum(None) / batch.users.len() as f64 + leak * strength;
            if !loss.double_value(&[]).is_finite() {
                return Err(Code::TrainingFailed.because("training diverged; lower params.learning_rate"));
            }
            optimiser.set_lr(learning_rate * (2.0 - 2.0 * f64::from(step) / f64::from(steps)).min(1.0));
            optimiser.backward_step(&loss);
        }
    }
    Ok((network.freeze(&space.mean, &space.scale), tilt))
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

struct Batch {
    users: Vec<UserKey>,
    inputs: Tensor,
    memberships: Tensor,
    contrasts: Tensor,
    telling: Tensor,
}

impl Space {
    /// `targets` are the guard's. The rates need `memberships` that are probabilities.
    fn new(vectors: &Tensor, whitened: &Whitened, memberships: &Tensor, targets: &Targets) -> Self {
        let (mean, deviation) = (vectors.mean_dim(0, true, None), vectors.std_dim(0, false, true));
        let scale = deviation.clamp_min((deviation.max().double_value(&[]) * 1e-3).max(1e-20));
        let mixtures = whitened.telling(targets).1.to_kind(Kind::Float);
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

    fn batch(&self, cohort: &Cohort, draws: &mut Draws) -> Batch {
        let mut rows: Vec<usize> = (0..cohort.users.len()).collect();
        draws.shuffle(&mut rows);
        rows.truncate(BATCH);
        let (users, rows) = (rows.iter().map(|&row| cohort.users[row]).collect(), indices(rows));
        let contrasts = self.contrasts.index_select(0, &rows);
        let contrasts = &contrasts - contrasts.mean_dim(0, true, None);
        let (inputs, memberships) = (self.inputs.index_select(0, &rows), self.memberships.index_select(0, &rows));
        Batch { users, inputs, memberships, telling: contrasts.mm(&self.mixtures), contrasts }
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
    let (centred, count) = (rows - rows.mean_dim(0, true, None), rows.size()[0] as f64);
    let cross = centred.tr().mm(contrasts) / count;
    let readings =
        ridge(&(centred.tr().mm(&centred) / count).to_kind(Kind::Double), 1e-4, &cross.to_kind(Kind::Double));
    let corrections = ridge(&cross.to_kind(Kind::Double).tr().mm(&readings), 1e-9, &cross.to_kind(Kind::Double).tr());
    rows - centred.mm(&readings.to_kind(Kind::Float)).mm(&corrections.to_kind(Kind::Float))
}

/// HSIC (Gretton et al. 2005) with a Gaussian kernel, through random Fourier features. They are drawn
/// anew at each step, so the network cannot learn its way round them.
fn dependence(rows: &Tensor, contrasts: &Tensor, draws: &mut Draws) -> Tensor {
    let (count, width) = (rows.size()[0], rows.size()[1]);
    let phases = draws.uniforms(FOURIER_FEATURES) * TAU;
    let features = phases.addmm(rows, &draws.normals(width, FOURIER_FEATURES, (2.0 / width as f64).sqrt())).cos();
    (contrasts.tr().mm(&features) / count as f64).square().sum(None) * (2.0 / FOURIER_FEATURES as f64)
}
