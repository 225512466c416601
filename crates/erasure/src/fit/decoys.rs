//! Learns each user's chance of each decoy, so that the items left out look alike in every class.
//!
//! The loss has four terms: each item should be left out equally often in every class; a critic should learn
//! nothing from which of them go together; a user's best items should be spared; and there should be few.

use std::iter::zip;

use itertools::Itertools;
use recuse_compute::{MatrixExt, Parameters, TensorRng, floats};
use recuse_core::dataset::ItemKey;
use recuse_core::erasure::{DecoyKey, Decoys};
use recuse_core::error::Result;
use recuse_core::numeric::{Matrix, Rng};
use recuse_core::progress::Progress;
use tch::{Kind, Tensor};

use super::best_items::BEST_ITEMS;
use super::critic::{Critic, SiluNetwork, decay, relative_size, step_all};
use super::decoy_users::{DecoyData, DecoyUsers};
use super::settings::Settings;
use super::whitening::Whitening;
use crate::logistic::logistic_coefficients;

/// Only the most popular items can be decoys. The others are seen too rarely to tell much.
const ITEMS: usize = 768;
/// The critic sees the main components of the bag of the most popular of those.
const PROBED_ITEMS: i64 = 512;
const BAG_AXES: i64 = 32;
const HIDDEN: i64 = 64;
const CODE: i64 = 16;
const HALF_BATCH: i64 = 128;
/// The users whom the starting point is worked out from.
const SAMPLED_USERS: i64 = 5000;
const START_USERS: i64 = 200;
/// A decoy starts at the odds that the item was seen, times e to this.
const START_LOG_ODDS: f64 = -2.0;
/// Added to each item's users, so that a rare item does not dominate.
const PRIOR_USERS: f64 = 10.0;

// These were chosen on ML-1M, its look-alike and LFM-2b.
const STEPS_AT_USUAL_SIZE: f64 = 350.0;
const NETWORK_RATE: f64 = 2.5e-3;
const TABLE_RATE: f64 = 1e-2;
const CRITIC_RATE: f64 = 2e-2;
const JITTER: f64 = 0.2;
const IMBALANCE_WEIGHT: f64 = 0.3;
const BEST_ITEMS_WEIGHT: f64 = 0.25;
/// A model that follows the history is far surer of its first few items, so losing them costs more.
const BEST_ITEMS_WEIGHT_IF_MOVING: f64 = 2.0;
const COUNT_WEIGHT: f64 = 0.02;

/// `None` if there is no attribute to balance, or no item to balance it with.
pub fn fit(data: &DecoyData, settings: Settings, key: DecoyKey, progress: &Progress) -> Result<Option<Decoys>> {
    let items = data.ranking.histories.most_popular(ITEMS);
    if items.is_empty() || data.contrasts.numel() == 0 {
        return Ok(None);
    }
    let users = DecoyUsers::of(data, &items);
    let objective = Objective::new(&users, settings.strength, data.cohort.movement.is_some());

    let mut rng = Rng::new(settings.seed);
    let mut network_parameters = Parameters::new();
    let mut table_parameters = Parameters::new();
    let chances = Chances::start(&users, [&mut network_parameters, &mut table_parameters], &mut rng);
    let mut network_optimiser = network_parameters.adam_for_games(NETWORK_RATE, 0.0);
    let mut table_optimiser = table_parameters.adam_for_games(TABLE_RATE, 0.0);
    let mut critic =
        Critic::new(objective.bag_axes.size()[1] + 1, users.contrasts.size()[1], CRITIC_RATE, JITTER, &mut rng);

    let steps = (STEPS_AT_USUAL_SIZE * relative_size(users.count()).powf(0.4)) as u32;
    let steps = steps.min(settings.steps.unwrap_or(steps));
    for step in 0..steps {
        progress.check()?;
        network_optimiser.set_lr(NETWORK_RATE * decay(step, steps));
        table_optimiser.set_lr(TABLE_RATE * decay(step, steps));
        let loss = objective.loss(&chances, &critic, &mut rng);
        step_all(&loss, &mut [&mut network_optimiser, &mut table_optimiser, &mut critic.optimiser])?;
    }

    let (rows, items): (Vec<usize>, Vec<ItemKey>) =
        items.into_iter().enumerate().sorted_by_key(|&(_, item)| item).unzip();
    let coefficients = Matrix::from_tensor(&chances.coefficients(&users)).select(rows);
    Ok(Some(Decoys {
        key,
        features: users.feature_layer.freeze(),
        network: chances.network.freeze(),
        items: items.into_iter().collect(),
        coefficients,
    }))
}

/// The log odds of a decoy: the user's code times the item's row.
struct Chances {
    network: SiluNetwork,
    /// For each item, the factors on the concept, the length, the constant, and the network's output.
    table: Tensor,
    score_weight: Tensor,
}

impl Chances {
    fn start(users: &DecoyUsers, [of_network, of_table]: [&mut Parameters; 2], rng: &mut Rng) -> Self {
        let features = users.features.slice(0, 0, START_USERS, 1);
        let popularity = (&users.shares + 1e-3).clamp_max(0.999).logit(None);
        let length = features.narrow(1, -2, 1);
        let parts =
            Tensor::broadcast_tensors(&[&features.mm(&users.scores.tr()), &length, &popularity, &length.ones_like()]);
        let seen = users.seen.slice(0, 0, START_USERS, 1).reshape([-1, 1]);
        let [by_score, by_length, by_popularity, constant] = {
            let found = logistic_coefficients(&Tensor::stack(&parts, 2).flatten(0, 1), &seen, 1.0);
            [0, 1, 2, 3].map(|row| found.double_value(&[row, 0]))
        };

        let items = popularity.size()[0];
        let columns = [
            Tensor::zeros([items, users.concepts], (Kind::Float, popularity.device())),
            popularity.full_like(by_length).unsqueeze(1),
            (popularity * by_popularity + constant + START_LOG_ODDS).unsqueeze(1),
            rng.normals(items, CODE, 0.03),
        ];
        Self {
            network: SiluNetwork::new([features.size()[1], HIDDEN, CODE], of_network, rng),
            table: of_table.add(&Tensor::cat(&columns, 1)),
            score_weight: of_network.add(&floats(&[by_score as f32])),
        }
    }

    /// For each item, the factors on all the features, and then on the network's output.
    fn coefficients(&self, users: &DecoyUsers) -> Tensor {
        let of_scores = (&users.scores * &self.score_weight).pad([0, CODE], "constant", 0.0);
        let unused = of_scores.size()[1] - self.table.size()[1];
        of_scores + self.table.pad([unused, 0], "constant", 0.0)
    }

    fn of(&self, users: &DecoyUsers, features: &Tensor) -> Tensor {
        Tensor::cat(&[features, &self.network.forward(features)], 1).mm(&self.coefficients(users).tr()).sigmoid()
    }
}

struct Objective<'a> {
    users: &'a DecoyUsers,
    strength: f64,
    best_items_weight: f64,
    /// The covariance of having seen each item with each contrast.
    imbalance: Tensor,
    /// From a bag of length 1 to its whitened main components.
    bag_axes: Tensor,
    bag_mean: Tensor,
    /// What losing each of a user's best items costs. They sum to 1.
    gains: Tensor,
}

impl<'a> Objective<'a> {
    fn new(users: &'a DecoyUsers, strength: f64, vectors_move: bool) -> Self {
        let parts = zip(users.seen.split(SAMPLED_USERS, 0), users.contrasts.split(SAMPLED_USERS, 0));
        let imbalance: Tensor = parts.map(|(seen, contrasts)| seen.to_kind(Kind::Float).tr().mm(&contrasts)).sum();

        let bags = users.seen.slice(0, 0, SAMPLED_USERS, 1).slice(1, 0, PROBED_ITEMS, 1).to_kind(Kind::Float);
        let whitening = Whitening::of(&(&bags * (bags.sum_dim_intlist(1, true, None) + 1.0).rsqrt()));
        let bag_axes = whitening.whiten.slice(1, 0, BAG_AXES, 1);

        let gains = floats(&(0..BEST_ITEMS).map(|rank| (rank as f32 + 4.0).recip()).collect_vec());
        let best_items_weight = if vectors_move { BEST_ITEMS_WEIGHT_IF_MOVING } else { BEST_ITEMS_WEIGHT };
        Self {
            users,
            strength,
            best_items_weight: best_items_weight / (users.concepts as f64).sqrt(),
            imbalance: imbalance / users.count() as f64,
            bag_mean: whitening.mean.mm(&bag_axes).to_kind(Kind::Float),
            bag_axes: bag_axes.to_kind(Kind::Float),
            gains: &gains / gains.sum(None),
        }
    }

    fn loss(&self, chances: &Chances, critic: &Critic, rng: &mut Rng) -> Tensor {
        let users = self.users;
        let rows = rng.rows(2 * HALF_BATCH as usize, users.count());
        let [features, seen, contrasts, best] =
            [&users.features, &users.seen, &users.contrasts, &users.best].map(|all| all.index_select(0, &rows));
        let seen = seen.to_kind(Kind::Float);
        let decoys = chances.of(users, &features) * (1.0f64 - &seen);

        let leak = self.chi_squared(&decoys, &contrasts) * IMBALANCE_WEIGHT
            + critic.error(&self.observe(&seen, &decoys, rng), &contrasts, rng);
        let items = decoys.size()[1];
        let best_lost =
            (decoys.gather(1, &best.clamp_max(items - 1), false) * best.lt(items)).mv(&self.gains).mean(None);
        let per_seen_item = decoys.sum(None) / (users.shares.sum(None).clamp_min(1e-6) * (2 * HALF_BATCH) as f64);
        leak * self.strength + best_lost * self.best_items_weight + per_seen_item * COUNT_WEIGHT
    }

    /// Of being left out, summed over the items. The product of two half batches has no bias from their noise.
    fn chi_squared(&self, decoys: &Tensor, contrasts: &Tensor) -> Tensor {
        let halves = |rows: &Tensor| rows.view([2, HALF_BATCH, -1]);
        let left = &self.imbalance
            + halves(contrasts).transpose(1, 2).bmm(&halves(decoys)).transpose(1, 2) / HALF_BATCH as f64;
        let expected = self.users.shares.unsqueeze(1) + PRIOR_USERS / self.users.count() as f64;
        (left.get(0) * left.get(1) / expected).sum(None)
    }

    /// What a probe shows of a real draw. The gradient passes straight through to the chances.
    fn observe(&self, seen: &Tensor, decoys: &Tensor, rng: &mut Rng) -> Tensor {
        let [seen, chances] = [seen, decoys].map(|all| all.slice(1, 0, PROBED_ITEMS, 1));
        let drawn = rng.uniforms(chances.numel() as i64).view_as(&chances).lt_tensor(&chances).to_kind(Kind::Float);
        let bags = (seen + drawn - chances.detach()) + chances;
        let counts = bags.sum_dim_intlist(1, true, None) + 1.0;
        let (mean, deviation) = self.users.log_length;
        Tensor::cat(&[bags.mm(&self.bag_axes) * counts.rsqrt() - &self.bag_mean, (counts.log() - mean) / deviation], 1)
    }
}
