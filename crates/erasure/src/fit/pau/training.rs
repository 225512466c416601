//! The game between the eraser and its critic.

use itertools::{Itertools, izip};
use recuse_compute::{MatrixExt, Parameters, TensorRng, indices, one_hot};

use recuse_core::erasure::Residual;
use recuse_core::error::{Code, Result};
use recuse_core::numeric::{Matrix, Rng};
use recuse_core::progress::Progress;
use recuse_core::ranking::RankingContext;
use tch::Tensor;

use super::cost::{COST_BATCH, Cost};
use super::examples::Examples;
use super::leak::{Critic, RunningMoment, second_moments};
use super::network::Network;
use super::space::Space;
use crate::fit::settings::Settings;
use crate::fit::whitening::{Whitening, basis};
use crate::series::Series;

/// The weights of the measures of the leak against the cost, at the default strength.
const CRITIC_WEIGHT: f64 = 1.9;
const MOMENT_WEIGHT: f64 = 0.22;
const LIST_WEIGHT: f64 = 2.0;
/// A batch's share in the running moments of vectors, and in those of lists, whose batches are smaller.
const MOMENT_RATE: f64 = 0.1;
const LIST_RATE: f64 = 0.03;
const CRITIC_RATE: f64 = 3e-3;
/// The critic's rate falls to this share, and the eraser's to zero.
const CRITIC_FINAL_SHARE: f64 = 0.3;
const BATCH: usize = 512;
/// The cost is prepared for a batch for each step, within these bounds. Their vectors also give the whitening.
const COST_BATCHES: (usize, usize) = (16, 128);
/// The bounds of the steps, unless they are given.
const STEPS: (usize, usize) = (300, 4000);
/// A fit of more steps than this lowers its learning rate, by the root of the ratio.
const FULL_RATE_STEPS: f64 = 300.0;

/// `contrasts` has a row for each user.
pub fn fit(
    examples: &Examples,
    contrasts: &Tensor,
    ranking: Option<RankingContext>,
    settings: Settings,
    progress: &Progress,
) -> Result<Residual> {
    let steps = settings.steps.map_or(examples.usual_steps().clamp(STEPS.0, STEPS.1), |steps| steps as usize);
    let mut rng = Rng::new(settings.seed);
    let batches = steps.clamp(COST_BATCHES.0, COST_BATCHES.1);
    let drawn = examples.draw(batches * COST_BATCH, ranking.map(|ranking| ranking.histories), &mut rng);
    let sample = Matrix::from_rows(drawn[0].vector.len(), drawn.iter().map(|example| example.vector)).tensor();
    let whitening = Whitening::of(&sample);
    let cross_covariance =
        |(series, share): (&Series, usize)| whitening.cross_covariance(&series.means(), contrasts) * share as f64;
    let concept = basis(&examples.shares(BATCH).map(cross_covariance).sum());
    let concept_vectors = concept.tr().mm(&whitening.restore) + &whitening.mean;
    let space = Space::new(whitening, &concept);

    let mut parameters = Parameters::new();
    let network = Network::new(&space.coordinates(&concept_vectors).tr(), &mut parameters, &mut rng);
    let learning_rate = settings.learning_rate * (FULL_RATE_STEPS / steps as f64).sqrt().min(1.0);
    let mut optimiser = parameters.adam_for_games(learning_rate, 0.0);
    let mut leak = Leak::new(examples, contrasts, &space, settings, &mut rng);
    let cost = Cost::of(&drawn, &space, ranking);
    let cost_inputs = space.coordinates(&sample).split(COST_BATCH as i64, 0);

    let cost_contrasts =
        contrasts.index_select(0, &indices(drawn.iter().map(|example| example.user))).split(COST_BATCH as i64, 0);

    for step in 0..steps {
        progress.check()?;
        let pace = (2.0 - 2.0 * step as f64 / steps as f64).min(1.0);
        optimiser.set_lr(learning_rate * pace);
        leak.critic.optimiser.set_lr(CRITIC_RATE * (CRITIC_FINAL_SHARE + (1.0 - CRITIC_FINAL_SHARE) * pace));

        let (inputs, contrasts) = leak.draw(&mut rng);
        let batch = step % batches;
        let shifts = network.shifts(&Tensor::cat(&[&inputs, &cost_inputs[batch]], 0), &mut rng);
        let shifts = shifts.split_with_sizes([inputs.size()[0], COST_BATCH as i64], 0);
        let (mut loss, profiles) = cost.loss(batch, &shifts[1]);
        loss += leak.of_vectors(&(inputs + &shifts[0]), &contrasts);
        if let Some(profiles) = profiles {
            loss += leak.of_lists(&profiles, &cost_contrasts[batch]);
        }
        if !loss.double_value(&[]).is_finite() {
            return Err(Code::TrainingFailed.because("training diverged; lower params.learning_rate"));
        }
        leak.critic.optimiser.zero_grad();
        optimiser.backward_step(&loss);
        leak.critic.optimiser.step();
    }
    Ok(network.freeze(&space, &mut rng))
}

/// One kind of vectors, in coordinates, with a row of contrasts for each.
struct Source {
    inputs: Tensor,
    contrasts: Tensor,
    batch: usize,
    moments: RunningMoment,
}

/// Draws the batches that the leak is measured on, and measures it.
struct Leak {
    sources: Vec<Source>,
    /// Tells the critic which source each row of a batch is from.
    source_columns: Tensor,
    critic: Critic,
    critic_weight: f64,
    moment_weight: f64,
    list_means: RunningMoment,
    list_weight: f64,
}

impl Leak {
    fn new(examples: &Examples, contrasts: &Tensor, space: &Space, settings: Settings, rng: &mut Rng) -> Self {
        let source = |(series, batch): (&Series, usize)| Source {
            inputs: space.coordinates(&series.points.vectors.tensor()),
            contrasts: contrasts.repeat_interleave_self_int(series.per_user as i64, 0, None),
            batch,
            moments: RunningMoment::new(MOMENT_RATE),
        };
        let sources = examples.shares(BATCH).map(source).collect_vec();
        let origins = sources.iter().enumerate().flat_map(|(place, source)| vec![place; source.batch]).collect_vec();
        Self {
            source_columns: one_hot(&origins, sources.len()),
            critic: Critic::new(space.axes() + sources.len() as i64, contrasts.size()[1], CRITIC_RATE, rng),
            critic_weight: CRITIC_WEIGHT * settings.strength,
            moment_weight: MOMENT_WEIGHT * settings.strength * settings.rate_weight,
            list_means: RunningMoment::new(LIST_RATE),
            list_weight: LIST_WEIGHT * settings.strength,
            sources,
        }
    }

    /// Inputs from each source in turn, and their contrasts, which are centred for each source.
    fn draw(&self, rng: &mut Rng) -> (Tensor, Tensor) {
        let draw = |source: &Source| {
            let rows = rng.rows(source.batch, source.inputs.size()[0]);
            let contrasts = source.contrasts.index_select(0, &rows);
            (source.inputs.index_select(0, &rows), &contrasts - contrasts.mean_dim(0, true, None))
        };
        let (inputs, contrasts): (Vec<_>, Vec<_>) = self.sources.iter().map(draw).unzip();
        (Tensor::cat(&inputs, 0), Tensor::cat(&contrasts, 0))
    }

    /// Lists leave out seen items, so the classes' lists can differ even where their vectors do not.
    fn of_lists(&mut self, profiles: &Tensor, contrasts: &Tensor) -> Tensor {
        let centred = contrasts - contrasts.mean_dim(0, true, None);
        self.list_means.penalty(&(centred.tr().mm(profiles) / COST_BATCH as f64)) * self.list_weight
    }

    fn of_vectors(&mut self, erased: &Tensor, contrasts: &Tensor) -> Tensor {
        let observed = Tensor::cat(&[erased, &self.source_columns], 1);
        let mut loss = self.critic.error(&observed, contrasts) * self.critic_weight;
        let batches = self.sources.iter().map(|source| source.batch as i64).collect_vec();
        let [erased, contrasts] = [erased, contrasts].map(|rows| rows.split_with_sizes(&batches, 0));
        for (source, erased, contrasts) in izip!(&mut self.sources, erased, contrasts) {
            loss += source.moments.penalty(&second_moments(&erased, &contrasts))
                * (self.moment_weight * source.batch as f64 / BATCH as f64);
        }
        loss
    }
}
