//! The game between the eraser and its critic.

use std::iter::zip;

use itertools::Itertools;
use recuse_compute::{MatrixExt, Parameters, indices};
use recuse_core::erasure::Step;
use recuse_core::error::{Code, Result};
use recuse_core::numeric::{Matrix, Rng};
use recuse_core::progress::Progress;
use recuse_core::ranking::RankingContext;
use tch::{Tensor, nn};

use super::cost::{COST_BATCH, Cost};
use super::examples::Examples;
use super::layers::Network;
use super::leak::{BATCH, Leak};
use super::settings::Settings;
use super::space::Space;
use super::steering::{STEERING_PERIOD, Steering};
use crate::cohort::Cohort;
use crate::fit::pau::accuracy::Accuracy;
use crate::fit::pau::goal::Goal;
use crate::fit::pau::judge::Leaks;
use crate::fit::targets::Targets;
use crate::fit::whitening::{Whitening, basis};
use crate::series::Series;

/// The critic's learning rate where users' vectors move, and where they are stored. An eraser learns to fool a critic that
/// lags, so the first also takes a second step. Stored vectors are few, and a faster critic would learn them by heart.
const MOVING_CRITIC_RATE: f64 = 6e-3;
const STORED_CRITIC_RATE: f64 = 3e-3;
/// In the finish, the eraser's rate falls to this share. The critic's falls by `CRITIC_SLOWING` of that.
const FINAL_PACE: f64 = 0.5;
const CRITIC_SLOWING: f64 = 0.7;
/// The running mean of the weights looks back over about this share of the steps.
const AVERAGED_SHARE: f64 = 1.0 / 12.0;
/// The first steps say little about the cost, so steering starts after this share of them.
const UNSTEERED_SHARE: f64 = 0.1;
/// How much a user's own label counts beside a linear classifier's guess. It holds what that guess misses, but also noise,
/// which the critic can learn by heart where each user has one vector.
const LABEL_SHARE: f64 = 0.3;
/// The cost is prepared for a batch for each step, within these bounds. Their vectors also give the whitening.
const COST_BATCHES: (usize, usize) = (16, 128);
/// Unless the steps are given, there is one for each user, within these bounds.
const STEPS: (usize, usize) = (300, 2000);
/// A fit of more steps than this lowers its learning rate, by the root of the ratio.
const FULL_RATE_STEPS: f64 = 300.0;
/// The share of the steps that the first search takes, and each further one. The rest is for the finish.
const FIRST_SEARCH: f64 = 0.45;
const LATER_SEARCH: f64 = 0.25;

pub struct Training<'a> {
    network: Network,
    /// A running mean of the network's weights, and what is served. The game circles round its solution, and the mean does not.
    average: Network,
    optimiser: nn::Optimizer,
    space: Space,
    leak: Leak,
    cost: Cost,
    /// For each batch of the cost, its vectors in coordinates, and their users' contrasts.
    cost_rows: Vec<(Tensor, Tensor)>,
    steering: Steering<'a>,
    settings: Settings,
    rng: Rng,
    moves: bool,
    /// Those of a fit that does not spend on, and those that have been taken.
    steps: usize,
    taken: usize,
    /// Whether an attribute's classes differ in more directions than the network aims at.
    pub is_capped: bool,
}

impl<'a> Training<'a> {
    /// `None` if the vectors do not vary, so that there is nothing to learn.
    /// `after_leace` is what the judge finds once the classes' means are equal.
    pub fn new(
        cohort: &Cohort,
        goals: &[Goal],
        after_leace: &Leaks,
        ranking: Option<RankingContext>,
        accuracy: &'a Accuracy<'a>,
        settings: Settings,
    ) -> Option<Self> {
        let (contrasts, is_capped) = contrasts(cohort, goals, after_leace)?;
        let steps = settings.steps.map_or(cohort.users.len().clamp(STEPS.0, STEPS.1), |steps| steps as usize);
        let mut rng = Rng::new(settings.seed);
        let examples = Examples::of(cohort);
        let batches = steps.clamp(COST_BATCHES.0, COST_BATCHES.1);
        let drawn = examples.draw(batches * COST_BATCH, ranking.map(|ranking| ranking.histories), &mut rng);
        let sample = Matrix::from_rows(cohort.vectors.dim(), drawn.iter().map(|example| example.vector)).tensor();

        let whitening = Whitening::of(&sample);
        let cross_covariance =
            |(series, share): (&Series, usize)| whitening.cross_covariance(&series.means(), &contrasts) * share as f64;
        let concept = basis(&examples.shares(BATCH).map(cross_covariance).sum());
        let concept_vectors = concept.tr().mm(&whitening.restore) + &whitening.mean;
        let space = Space::new(whitening, &concept);

        let mut parameters = Parameters::new();
        let network = Network::new(&space.coordinates(&concept_vectors).tr(), &mut parameters, &mut rng);
        let cost_contrasts = contrasts.index_select(0, &indices(drawn.iter().map(|example| example.user)));
        let [inputs, cost_contrasts] =
            [space.coordinates(&sample), cost_contrasts].map(|rows| rows.split(COST_BATCH as i64, 0));
        Some(Self {
            average: network.detached(),
            network,
            optimiser: parameters.adam_for_games(settings.learning_rate, 0.0),
            leak: Leak::new(&examples, &contrasts, &space, settings, &mut rng),
            cost: Cost::of(&drawn, &space, ranking),
            cost_rows: inputs.into_iter().zip(cost_contrasts).collect(),
            moves: cohort.moves,
            taken: 0,
            space,
            steering: Steering::new(accuracy),
            settings,
            rng,
            steps,
            is_capped,
        })
    }

    /// Trains towards keeping `aim` of NDCG, without the held-out users, and returns the network as it is then.
    pub fn search(&mut self, aim: f64, progress: &Progress) -> Result<Step> {
        let share = if self.taken == 0 { FIRST_SEARCH } else { LATER_SEARCH };
        self.run(share, aim, |_| 1.0, progress)
    }

    /// Trains on every user, at a falling rate.
    pub fn finish(&mut self, aim: f64, progress: &Progress) -> Result<Step> {
        self.leak.admit_held_out_users();
        self.run(1.0 - FIRST_SEARCH, aim, |done| 1.0 - done * (1.0 - FINAL_PACE), progress)
    }

    /// Takes this share of the steps. `pace` gives the factor on the learning rates from the part of them that is done.
    fn run(&mut self, share: f64, aim: f64, pace: fn(f64) -> f64, progress: &Progress) -> Result<Step> {
        let count = (self.steps as f64 * share).ceil() as usize;
        let slowing = (FULL_RATE_STEPS / self.steps as f64).sqrt().min(1.0);
        let critic_rate = if self.moves { MOVING_CRITIC_RATE } else { STORED_CRITIC_RATE };
        for step in 0..count {
            progress.check()?;
            let pace = pace(step as f64 / count as f64);
            self.optimiser.set_lr(self.settings.learning_rate * slowing * pace);
            self.leak.critic.optimiser.set_lr(critic_rate * (1.0 - CRITIC_SLOWING * (1.0 - pace)));
            self.leak.weight = self.steering.weight(aim);
            self.step()?;
            if self.taken.is_multiple_of(STEERING_PERIOD) && self.taken as f64 > self.steps as f64 * UNSTEERED_SHARE {
                self.steering.turn(&self.freeze(), aim, slowing * pace);
            }
        }
        Ok(self.freeze())
    }

    fn step(&mut self) -> Result<()> {
        let Self { network, leak, rng, .. } = self;
        let batch = self.taken % self.cost_rows.len();
        let (cost_inputs, cost_contrasts) = &self.cost_rows[batch];
        let (inputs, contrasts) = leak.draw(rng);
        let shifts = network.shifts(&Tensor::cat(&[&inputs, cost_inputs], 0), rng);
        let shifts = shifts.split_with_sizes([inputs.size()[0], COST_BATCH as i64], 0);

        let (mut loss, profiles) = self.cost.loss(batch, &shifts[1], !self.moves);
        loss += leak.of_vectors(&(inputs + &shifts[0]), &contrasts);
        if let Some(profiles) = profiles {
            loss += leak.of_lists(&profiles, cost_contrasts);
        }
        if !loss.double_value(&[]).is_finite() {
            return Err(Code::TrainingFailed.because("training diverged; lower params.learning_rate"));
        }
        leak.critic.optimiser.zero_grad();
        self.optimiser.backward_step(&loss);
        leak.critic.optimiser.step();
        if self.moves {
            leak.train_critic(network, rng);
        }
        self.taken += 1;
        self.average.approach(&self.network, (AVERAGED_SHARE * self.steps as f64).recip().min(1.0));
        Ok(())
    }

    fn freeze(&self) -> Step {
        Step::Network(self.average.freeze(&self.space, &mut Rng::new(self.settings.seed)))
    }
}

/// What the network is to hide, with a row for each user, and whether some of it had to be left out.
fn contrasts(cohort: &Cohort, goals: &[Goal], after_leace: &Leaks) -> Option<(Tensor, bool)> {
    let means = cohort.own_series().means();
    let whitening = Whitening::of(&means);
    let whitened = whitening.project(&means, &whitening.whiten);
    let folded_in = cohort.timeline.iter().filter(|_| !cohort.moves).map(Series::means);
    let all_means = Tensor::cat(&[means.shallow_clone()].into_iter().chain(folded_in).collect_vec(), 1);

    let mut columns = Vec::new();
    let mut is_capped = false;
    for (Goal { classes, .. }, needs_labels) in zip(goals, after_leace.beyond_the_guesses()) {
        let label_share = if cohort.moves || needs_labels { LABEL_SHARE } else { 0.0 };
        let (_, significant) = Targets::labelled(&cohort.users, classes).differences(&whitened);
        let targets = Targets {
            rank: significant.max(1),
            ..Targets::soft_labels(&cohort.users, &all_means, classes, label_share)
        };
        is_capped |= targets.is_capped(means.size()[1]);
        columns.push(targets.reduced(&means, &whitening));
    }
    Some((Tensor::cat(&columns, 1), is_capped)).filter(|(contrasts, _)| contrasts.numel() > 0)
}
