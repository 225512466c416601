//! The game between the eraser and its critic.

use recuse_compute::{MatrixExt, Parameters, indices};
use recuse_core::erasure::Residual;
use recuse_core::error::{Code, Result};
use recuse_core::numeric::{Matrix, Rng};
use recuse_core::progress::Progress;
use recuse_core::ranking::RankingContext;
use tch::Tensor;

use super::cost::{COST_BATCH, Cost};
use super::examples::Examples;
use super::leak::{BATCH, CRITIC_RATE, Leak};
use super::network::Network;
use super::space::Space;
use crate::fit::settings::Settings;
use crate::fit::whitening::{Whitening, basis};
use crate::series::Series;

/// The critic's rate falls to this share, and the eraser's to zero.
const CRITIC_FINAL_SHARE: f64 = 0.3;
/// Beside the step that it shares with the eraser. An eraser learns to fool a critic that lags, and hides nothing.
/// Stored vectors get none: they are few, and a faster critic would learn them by heart.
const EXTRA_CRITIC_STEPS: usize = 2;
/// The cost is prepared for a batch for each step, within these bounds. Their vectors also give the whitening.
const COST_BATCHES: (usize, usize) = (16, 128);
/// Unless the steps are given, there is one for each user, within these bounds.
const STEPS: (usize, usize) = (300, 3000);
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
    let steps = settings.steps.map_or(examples.users.len().clamp(STEPS.0, STEPS.1), |steps| steps as usize);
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
        if let Some(profiles) = profiles.filter(|_| !examples.moves) {
            loss += leak.of_lists(&profiles, &cost_contrasts[batch]);
        }
        if !loss.double_value(&[]).is_finite() {
            return Err(Code::TrainingFailed.because("training diverged; lower params.learning_rate"));
        }
        leak.critic.optimiser.zero_grad();
        optimiser.backward_step(&loss);
        leak.critic.optimiser.step();
        if examples.moves {
            (0..EXTRA_CRITIC_STEPS).for_each(|_| leak.train_critic(&network, &mut rng));
        }
    }
    Ok(network.freeze(&space, &mut rng))
}
