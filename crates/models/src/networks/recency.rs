//! `recency` in training. `encoders/recency.rs` describes it, and serves it.

use std::iter::{repeat_n, zip};

use itertools::Itertools;
use recuse_compute::{Dense, MatrixExt, Parameters, Table, TensorRng, floats, identity_like};
use recuse_core::dataset::{Histories, MAX_DISLIKES};
use recuse_core::error::Result;
use recuse_core::numeric::{Activation, Matrix, Mlp, Rng, add_scaled, dot};
use recuse_core::progress::Progress;
use tch::Tensor;

use super::batch::{BatchSize, TrainingBatch};
use super::network::{Checkpoint, Loss, Network, TrainingConfig};
use super::softmax::SampledSoftmax;
use super::svd::Decomposition;
use super::windows::{WindowShape, Windows};
use crate::encoders::{
    Cues, DECAYS, HistoryEncoder, MAX_CONTEXT, MIN_WEIGHT, RecencyEncoder, SUMS, Vocabulary, dislike_weights,
    fading_weights, layer_norm,
};

/// On ML-1M, older items make the lists no better, and the vectors tell far more about their user.
const MAX_WINDOW: usize = 40;
/// Data is rich from so many interactions on, in all and for each item.
const MIN_RICH_INTERACTIONS: usize = 400_000;
const MIN_RICH_USERS_PER_ITEM: usize = 80;
const OFFSET_DECAY: f32 = 0.1;
/// The length of an item's random start.
const START_LENGTH: f64 = 0.3;
/// With rich data, an item starts from this share of that, plus its singular vector at a fixed length.
const RANDOM_SHARE: f32 = 0.3;
const SINGULAR_LENGTH: f32 = 0.4;
/// The rows of that decomposition are runs of so many neighbours in a history, and there are at most so many.
const RUN_LENGTH: usize = 16;
const MAX_RUNS: usize = 100_000;
/// The noise on a user's vector, in its standard deviations. A model that has learnt to bear it loses less to an erasure.
const NOISE: f64 = 0.6;
/// These shares of the windows are read without their times and their ratings, since not every caller sends those.
const SHARE_WITHOUT_GAPS: f64 = 0.1;
const SHARE_WITHOUT_RATINGS: f64 = 0.3;
/// This share is read with one random gap throughout, up to so many seconds. Live traffic may have another pace than the
/// training data, and a rare gap's effects would then add up to a vector that no eraser has seen.
const SHARE_AT_STEADY_PACE: f64 = 0.1;
const MAX_STEADY_GAP: f32 = 1e7;
/// People rate a series in one sitting, so data may teach that a dislike predicts more of the same. They still want less.
const MIN_AVERSION: f64 = 0.7;
/// Lets one number move as fast as a layer of them.
const AVERSION_GAIN: f64 = 4.0;

/// Whether there is enough data for wider vectors, and for an item to have one as an input and another as an output.
pub fn is_rich(train: &Histories) -> bool {
    let items = train.item_counts().into_iter().filter(|&users| users > 0).count();
    train.interactions() >= MIN_RICH_INTERACTIONS.max(MIN_RICH_USERS_PER_ITEM * items)
}

pub struct Recency {
    items: Table,
    /// What an item's vector gains as an output. With sparse data, two vectors would each learn too little.
    offsets: Option<Table>,
    vocabulary: Vocabulary,
    effects: Tensor,
    mix: Dense,
    hidden: Dense,
    output: Dense,
    norm: Tensor,
    /// `None` if the data has no dislike.
    raw_aversion: Option<Tensor>,
    shape: WindowShape,
    /// position x sum x position: the weights by age, where no gap changes them.
    fixed_fading: Tensor,
    softmax: SampledSoftmax,
}

impl Recency {
    pub fn new(train: &Histories, dim: i64, parameters: &mut Parameters, rng: &mut Rng) -> Self {
        let shape = WindowShape::new(train, MAX_WINDOW, MAX_CONTEXT);
        let vocabulary = Vocabulary::of(train, !shape.shuffled);
        let ones = floats(&vec![1.0; dim as usize]);
        // It starts as the mean of the sums, so a user starts near their own items.
        let mean = identity_like(&ones).repeat([1, SUMS as i64]) / (SUMS as f64).sqrt();
        let start = rng.normals(train.items() as i64, dim, START_LENGTH / (dim as f64).sqrt());
        Self {
            items: parameters.table(Matrix::from_tensor(&start), 0.0),
            offsets: is_rich(train).then(|| parameters.table(Matrix::zeros(train.items(), dim as usize), OFFSET_DECAY)),
            effects: parameters.add(&Matrix::zeros(vocabulary.rows(), dim as usize + 2 * SUMS).tensor()),
            mix: Dense { weight: parameters.add(&mean), bias: parameters.add(&ones.zeros_like()) },
            hidden: parameters.dense(dim, dim, 0.4, rng),
            output: parameters.dense(dim, dim, 0.0, rng),
            norm: parameters.add(&Tensor::stack(&[&ones, &ones.zeros_like()], 0)),
            raw_aversion: train.steps().any(|step| !step.is_liked).then(|| parameters.add(&floats(&[0.0]))),
            fixed_fading: fixed_fading(shape.length),
            softmax: SampledSoftmax::new(train),
            vocabulary,
            shape,
        }
    }

    /// The vectors that items are scored by. `look_up` reads rows of one table.
    fn outputs_of(&self, rows: &[usize], look_up: fn(&Table, &[usize]) -> Tensor) -> Tensor {
        self.offsets.iter().fold(look_up(&self.items, rows), |vectors, offsets| vectors + look_up(offsets, rows))
    }

    fn aversion(&self) -> Option<Tensor> {
        self.raw_aversion.as_ref().map(|raw| (raw * AVERSION_GAIN).softplus() + MIN_AVERSION)
    }

    /// The user's vector after each position. `drop_out` is given the inputs.
    fn forward(&self, windows: &Windows, drop_out: impl FnOnce(&Tensor) -> Tensor) -> Tensor {
        let mut vectors = windows.vectors_from(0, |rows| self.items.look_up(rows));
        let (count, length, dim) = vectors.size3().expect("windows x length x dim");
        let mut weights = self.fixed_fading.expand([count, -1, -1, -1], false);
        if !self.vocabulary.is_empty() {
            let effects = self.effects_on(windows).split_with_sizes([dim, SUMS as i64, SUMS as i64], 2);
            vectors = &vectors + &effects[0];
            if self.vocabulary.reads_gaps {
                weights = self.fading(&effects[1]);
            }
            weights = &weights * (effects[2].transpose(1, 2).unsqueeze(1) + 1.0);
        }

        let sums = weights.reshape([count, -1, length]).bmm(&drop_out(&vectors)).view([count, length, -1]);
        let mixed = self.mix.forward(&sums);
        let users = layer_norm(&(self.output.forward(&self.hidden.forward(&mixed).relu()) + mixed), &self.norm);
        match self.aversion() {
            Some(aversion) => users - aversion * self.dislikes(windows),
            None => users,
        }
    }

    /// windows x length x a row of effects.
    fn effects_on(&self, windows: &Windows) -> Tensor {
        let mut present = Matrix::zeros(windows.all.len() * windows.length, self.vocabulary.rows());
        for (place, like) in windows.positions_from(0).enumerate() {
            let rows = like.into_iter().flat_map(|(input, _)| self.vocabulary.rows_of(input));
            rows.for_each(|row| present.row_mut(place)[row] = 1.0);
        }
        present.tensor().mm(&self.effects).view([windows.all.len() as i64, windows.length as i64, -1])
    }

    /// windows x position x sum x position: [`fading_weights`] after each position, by the logarithms of the factors on the rates.
    fn fading(&self, log_factors: &Tensor) -> Tensor {
        let faded_so_far = (log_factors.exp() * floats(&DECAYS.map(f32::ln))).cumsum(1, None);
        let logs = faded_so_far.unsqueeze(3) - faded_so_far.transpose(1, 2).unsqueeze(1);
        let floor = f64::from(MIN_WEIGHT.ln());
        let is_earlier = identity_like(&self.fixed_fading).cumsum(0, None).unsqueeze(1);
        let weights = logs.clamp(floor, 0.0).exp() * (logs.ge(floor) * is_earlier);
        &weights * weights.square().sum_dim_intlist(3, true, None).rsqrt()
    }

    /// windows x length x dim: the weighted sum of the dislikes up to each position's next like.
    fn dislikes(&self, windows: &Windows) -> Tensor {
        let mut weights = Matrix::zeros(windows.all.len() * windows.length, MAX_DISLIKES);
        for (row, (window, position)) in windows.all.iter().cartesian_product(0..windows.length).enumerate() {
            let later_likes = window.dislikes.iter().filter_map(|&(_, earlier)| (position + 1).checked_sub(earlier));
            let known = dislike_weights(later_likes);
            // The dislikes are newest first, so those that have come by now are the last.
            weights.row_mut(row)[window.dislikes.len() - known.len()..window.dislikes.len()].copy_from_slice(&known);
        }
        let padded = windows
            .all
            .iter()
            .flat_map(|window| window.dislikes.iter().map(|(item, _)| item.row()).pad_using(MAX_DISLIKES, |_| 0));
        let shape = [windows.all.len() as i64, -1, MAX_DISLIKES as i64];
        // Constants, or the items would learn to undo the least aversion.
        let vectors = self.outputs_of(&padded.collect_vec(), Table::constants).view([shape[0], shape[2], -1]);
        weights.tensor().view(shape).bmm(&vectors)
    }

    fn encoder(&self) -> RecencyEncoder {
        let network = Mlp { hidden: self.hidden.freeze(), activation: Activation::Relu, output: self.output.freeze() };
        let cues = Cues { vocabulary: self.vocabulary.clone(), effects: Matrix::from_tensor(&self.effects) };
        RecencyEncoder {
            window: self.shape.length,
            mix: self.mix.freeze(),
            network,
            norm: Matrix::from_tensor(&self.norm),
            cues: (!self.vocabulary.is_empty()).then_some(cues),
            inputs: self.offsets.as_ref().map(|_| self.items.values()),
            aversion: self.aversion().map_or(0.0, |aversion| aversion.double_value(&[0]) as f32),
        }
    }
}

fn fixed_fading(length: usize) -> Tensor {
    let mut matrix = Matrix::zeros(length * SUMS, length);
    for row in 0..matrix.rows() {
        let read = row / SUMS + 1;
        let weights = fading_weights(repeat_n(DECAYS[row % SUMS], read));
        zip(matrix.row_mut(row)[..read].iter_mut().rev(), weights).for_each(|(cell, weight)| *cell = weight);
    }
    matrix.tensor().view([length as i64, SUMS as i64, -1])
}

fn vary_cues(windows: &mut Windows, rng: &mut Rng) {
    for window in &mut windows.all {
        let [keeps_gaps, keeps_ratings] =
            [SHARE_WITHOUT_GAPS, SHARE_WITHOUT_RATINGS].map(|share| !rng.bernoulli(share));
        let steady_gap = rng.bernoulli(SHARE_AT_STEADY_PACE).then(|| MAX_STEADY_GAP.powf(rng.uniform()) as u32);
        for (input, _) in &mut window.likes {
            input.gap = input.gap.map(|gap| steady_gap.unwrap_or(gap)).filter(|_| keeps_gaps);
            input.rating = input.rating.filter(|_| keeps_ratings);
        }
    }
}

fn with_noise(users: &Tensor, rng: &mut Rng) -> Tensor {
    let deviations = users.detach().flatten(0, 1).std_dim(0, false, false);
    // Uniform noise is quicker to draw, and the same once a score has summed it.
    let noise = (rng.uniforms(users.numel() as i64).view_as(users) - 0.5) * (deviations * NOISE * 12f64.sqrt());
    users + noise
}

impl Network for Recency {
    fn config(&self) -> TrainingConfig {
        TrainingConfig {
            learning_rate: 0.003,
            batch: BatchSize::Windows {
                length: self.shape.length,
                rounds_per_pass: 8,
                last_passes: if self.offsets.is_some() { 3 } else { 2 },
            },
        }
    }

    /// Items that come close together start close together, which saves about a fifth of the steps.
    fn warm_up(&self, train: &Histories, rng: &mut Rng, progress: &Progress) -> Result<()> {
        if !is_rich(train) {
            return Ok(());
        }
        let runs = train.iter().flat_map(|(_, items)| items.rchunks(RUN_LENGTH));
        let stride = train.interactions().div_ceil(RUN_LENGTH * MAX_RUNS);
        let runs = Histories::new(runs.step_by(stride).map(<[_]>::to_vec).collect(), train.items());

        let mut vectors = self.items.values();
        for (item, _, singular) in Decomposition::of(&runs, vectors.dim(), rng, progress)?.rows() {
            let vector = vectors.row_mut(item.row());
            vector.iter_mut().for_each(|value| *value *= RANDOM_SHARE);
            add_scaled(vector, SINGULAR_LENGTH / dot(singular, singular).sqrt().max(f32::EPSILON), singular);
        }
        self.items.set(vectors);
        Ok(())
    }

    fn loss(&mut self, batch: TrainingBatch) -> Loss {
        let mut windows = self.shape.draw(batch.train, batch.users, batch.rng);
        vary_cues(&mut windows, batch.rng);
        let users = self.forward(&windows, |vectors| windows.inputs(vectors, batch.rng));
        let noisy = with_noise(&users, batch.rng);
        Loss {
            value: self.softmax.loss(batch, &windows, &noisy, |rows| self.outputs_of(rows, Table::look_up)),
            users: windows.latest(&users),
        }
    }

    fn freeze(&self) -> Checkpoint {
        let mut outputs = self.items.values();
        for offsets in self.offsets.iter().map(Table::values) {
            offsets.iter().enumerate().for_each(|(row, offset)| add_scaled(outputs.row_mut(row), 1.0, offset));
        }
        Checkpoint::following(outputs, HistoryEncoder::Recency(self.encoder().into()))
    }
}

#[cfg(test)]
mod tests {
    use recuse_core::dataset::{EventKey, History, ItemKey, Split, Step, UserKey};

    use super::*;
    use crate::networks::windows::Window;

    #[test]
    fn a_served_vector_is_the_one_that_was_trained() {
        let mut rng = Rng::new(0);
        let mut time = 0;
        let step = |item: u32| {
            time += 1 << rng.below(20);
            let rating = Some(rng.below(5) as f32).filter(|&rating| rating > 0.0);
            Step { item: ItemKey(item), time, event: EventKey(rng.below(3) as u32), rating, is_liked: item % 7 != 3 }
        };
        let steps = (0..70).map(step).collect_vec();
        let liked = steps.iter().filter(|step| step.is_liked).map(|step| step.item).collect_vec();
        let everything = Histories::new(vec![liked.clone(), liked, (0..70).map(ItemKey).collect()], 70);
        let train = everything.with_steps(vec![steps]);

        let mut parameters = Parameters::new();
        let untrained = Recency::new(&train, 6, &mut parameters, &mut rng);
        assert!(untrained.vocabulary.reads_gaps && untrained.raw_aversion.is_some());
        let network = Recency {
            offsets: Some(parameters.table(Matrix::from_tensor(&rng.normals(70, 6, 0.3)), 0.0)),
            effects: rng.normals(untrained.vocabulary.rows() as i64, 6 + 2 * SUMS as i64, 0.3),
            output: parameters.dense(6, 6, 1.0, &mut rng),
            norm: rng.normals(2, 6, 1.0),
            ..untrained
        };
        let model = network.freeze().trained_on(&Split::of_some(&train, |_| false));

        let whole = train.weighted(UserKey(0));
        for end in [2, 4, 9, 60] {
            let up_to = |end: usize| History { items: &whole.items[..end], ..whole };
            let length = network.shape.length;
            let windows = Windows { length, all: vec![Window::of(up_to(end).backwards(), length + 1, whole)] };
            let trained = windows.latest(&network.forward(&windows, Tensor::shallow_clone));
            let served = model.own_vector(UserKey(0), up_to(end - 1)).unwrap();
            assert!(floats(&served).allclose(&trained.view(-1), 1e-3, 1e-3, false), "up to {end}");
        }
    }
}
