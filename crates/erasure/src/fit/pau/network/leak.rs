//! What an erasure leaves of the attribute, as terms of the loss.

use itertools::{Itertools, izip};
use recuse_compute::{MatrixExt, indices, one_hot};
use recuse_core::numeric::Rng;
use tch::Tensor;

use super::critic::Critic;
use super::examples::Examples;
use super::layers::Network;
use super::moments::{RunningMoment, second_moments};
use super::settings::Settings;
use super::space::Space;
use crate::series::Series;

/// The weights of the measures of the leak against the cost, where the steered weight is 1. The critic's grows with the
/// steered weight, and the others with its root.
const CRITIC_WEIGHT: f64 = 1.55;
const MOMENT_WEIGHT: f64 = 0.06;
const LIST_WEIGHT: f64 = 2.0;
/// Of the means beside the second moments. Stored vectors tell most by their means.
const MOVING_MEAN_WEIGHT: f64 = 1.5;
const STORED_MEAN_WEIGHT: f64 = 6.0;
/// A batch's share in the running moments of vectors, and in those of lists, whose batches are smaller.
const MOMENT_RATE: f64 = 0.1;
const LIST_RATE: f64 = 0.03;
pub const BATCH: usize = 512;

/// One kind of vectors, in coordinates.
struct Source {
    inputs: Tensor,
    per_user: usize,
    batch: usize,
    moments: RunningMoment,
}

/// Draws the batches that the leak is measured on, and measures it.
pub struct Leak {
    sources: Vec<Source>,
    /// A row for each user.
    contrasts: Tensor,
    /// Batches are drawn from this many of the first users.
    users: usize,
    /// Tells the critic which source each row of a batch is from.
    source_columns: Tensor,
    pub critic: Critic,
    /// The steered weight of the whole leak against the cost.
    pub weight: f64,
    /// The second moments, and the ways to leak by them, grow with the square of the axes. Their weight falls by as much.
    dilution: f64,
    rate_weight: f64,
    mean_weight: f64,
    list_means: RunningMoment,
}

impl Leak {
    pub fn new(examples: &Examples, contrasts: &Tensor, space: &Space, settings: Settings, rng: &mut Rng) -> Self {
        let source = |(series, batch): (&Series, usize)| Source {
            inputs: space.coordinates(&series.points.vectors.tensor()),
            per_user: series.per_user,
            batch,
            moments: RunningMoment::new(MOMENT_RATE),
        };
        let sources = examples.shares(BATCH).map(source).collect_vec();
        let origins = sources.iter().enumerate().flat_map(|(place, source)| vec![place; source.batch]).collect_vec();
        Self {
            contrasts: contrasts.shallow_clone(),
            users: examples.training_users,
            source_columns: one_hot(&origins, sources.len()),
            critic: Critic::new(space.axes() + sources.len() as i64, contrasts.size()[1], rng),
            weight: 1.0,
            dilution: space.width.powi(2),
            rate_weight: settings.rate_weight,
            mean_weight: space.width * if examples.moves { MOVING_MEAN_WEIGHT } else { STORED_MEAN_WEIGHT },
            list_means: RunningMoment::new(LIST_RATE),
            sources,
        }
    }

    pub fn admit_held_out_users(&mut self) {
        self.users = self.contrasts.size()[0] as usize;
    }

    /// Inputs from each source in turn, and their contrasts, which are centred for each source.
    pub fn draw(&self, rng: &mut Rng) -> (Tensor, Tensor) {
        let draw = |source: &Source| {
            let users = (0..source.batch).map(|_| rng.below(self.users)).collect_vec();
            let rows = indices(users.iter().map(|user| user * source.per_user + rng.below(source.per_user)));
            let contrasts = self.contrasts.index_select(0, &indices(users));
            (source.inputs.index_select(0, &rows), &contrasts - contrasts.mean_dim(0, true, None))
        };
        let (inputs, contrasts): (Vec<_>, Vec<_>) = self.sources.iter().map(draw).unzip();
        (Tensor::cat(&inputs, 0), Tensor::cat(&contrasts, 0))
    }

    pub fn train_critic(&mut self, network: &Network, rng: &mut Rng) {
        let (inputs, contrasts) = self.draw(rng);
        let erased = tch::no_grad(|| network.shifts(&inputs, rng) + &inputs);
        let error = self.critic_error(&erased, &contrasts);
        self.critic.optimiser.backward_step(&error);
    }

    /// Always with its weight, so that the critic's optimiser sees gradients of one size.
    fn critic_error(&self, erased: &Tensor, contrasts: &Tensor) -> Tensor {
        let error = self.critic.error(&Tensor::cat(&[erased, &self.source_columns], 1), contrasts);
        error * (CRITIC_WEIGHT * self.weight / self.dilution)
    }

    /// Lists leave out seen items, so the classes' lists can differ even where their vectors do not. That matters for
    /// a vector that stands for the whole history, since it ranks the seen items highest.
    pub fn of_lists(&mut self, profiles: &Tensor, contrasts: &Tensor) -> Tensor {
        let centred = contrasts - contrasts.mean_dim(0, true, None);
        let means = centred.tr().mm(profiles) / profiles.size()[0] as f64;
        self.list_means.penalty(&means) * (LIST_WEIGHT * self.weight.sqrt())
    }

    pub fn of_vectors(&mut self, erased: &Tensor, contrasts: &Tensor) -> Tensor {
        let mut loss = self.critic_error(erased, contrasts);
        let moment_weight = MOMENT_WEIGHT * self.weight.sqrt() * self.rate_weight / self.dilution;
        let batches = self.sources.iter().map(|source| source.batch as i64).collect_vec();
        let [erased, contrasts] = [erased, contrasts].map(|rows| rows.split_with_sizes(&batches, 0));
        for (source, erased, contrasts) in izip!(&mut self.sources, erased, contrasts) {
            let weight = moment_weight * source.batch as f64 / BATCH as f64;
            loss += source.moments.penalty(&second_moments(&erased, &contrasts, self.mean_weight)) * weight;
        }
        loss
    }
}
