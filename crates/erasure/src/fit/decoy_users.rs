//! The fit users as the decoys see them.

use std::collections::HashMap;

use itertools::Itertools;
use recuse_compute::{Dense, MatrixExt, floats, indices, ridge};
use recuse_core::dataset::ItemKey;
use recuse_core::numeric::Matrix;
use recuse_core::ranking::RankingContext;
use tch::{Kind, Tensor};

use super::best_items::{BEST_ITEMS, best_items};
use super::pau::working_axes;
use super::whitening::{Whitening, basis};
use crate::cohort::Cohort;

/// Where all histories are as long as each other, one more click must not send a user far outside the data.
const MIN_LENGTH_DEVIATION: f64 = 0.25;
/// Enough to tell the spread of the scores.
const SCALE_USERS: i64 = 2000;

/// The users that decoys are fitted on.
pub struct DecoyData<'a> {
    pub cohort: &'a Cohort,
    /// Of the cohort's profiles.
    pub whitening: &'a Whitening,
    /// These two have a row for each user.
    pub contrasts: &'a Tensor,
    pub erased: &'a Tensor,
    pub ranking: RankingContext<'a>,
}

/// Items stand in the order of their popularity.
pub struct DecoyUsers {
    /// From a profile and the log of its history's length to the features.
    pub feature_layer: Dense,
    /// The working axes, then `concepts` directions of the attributes, the standardised log length, and a constant.
    pub features: Tensor,
    pub concepts: i64,
    pub contrasts: Tensor,
    /// The mean and the deviation.
    pub log_length: (f64, f64),
    /// users x items, in bytes.
    pub seen: Tensor,
    /// Of the users who have seen each item.
    pub shares: Tensor,
    /// Each user's best items; one that cannot be a decoy stands past the last.
    pub best: Tensor,
    /// For each item, its standardised erased score as a linear function of the features. So decoys need no scorer.
    pub scores: Tensor,
}

impl DecoyUsers {
    pub fn of(data: &DecoyData, items: &[ItemKey]) -> Self {
        let DecoyData { cohort, contrasts, ranking, .. } = *data;
        let places: HashMap<ItemKey, usize> = items.iter().copied().zip(0..).collect();
        let histories = cohort.users.iter().map(|&user| ranking.histories.seen(user)).collect_vec();

        let mut seen = vec![0u8; histories.len() * items.len()];
        for (row, history) in seen.chunks_mut(items.len()).zip(&histories) {
            history.iter().filter_map(|item| places.get(item)).for_each(|&place| row[place] = 1);
        }
        let seen = Tensor::from_slice(&seen).view([-1, items.len() as i64]).to_device(contrasts.device());
        let place_of = |item: Option<&ItemKey>| item.and_then(|item| places.get(item)).copied().unwrap_or(items.len());
        let best = best_items(cohort, histories.len(), ranking);
        let best = indices(best.iter().flat_map(|list| (0..BEST_ITEMS).map(|rank| place_of(list.get(rank)))));

        let lengths = floats(&histories.iter().map(|history| (history.len() as f32).ln_1p()).collect_vec());
        let log_length =
            (lengths.mean(None).double_value(&[]), lengths.std(false).double_value(&[]).max(MIN_LENGTH_DEVIATION));
        let vectors = cohort.profiles().tensor();
        let (feature_layer, concepts) = feature_layer(data, &vectors, log_length);
        let features = feature_layer.forward(&Tensor::cat(&[vectors, lengths.unsqueeze(1)], 1));

        Self {
            scores: linear_scores(data, &features, items),
            shares: seen.mean_dim(0, false, Kind::Float),
            best: best.view([-1, BEST_ITEMS as i64]),
            contrasts: contrasts.shallow_clone(),
            feature_layer,
            features,
            concepts,
            log_length,
            seen,
        }
    }

    pub fn count(&self) -> i64 {
        self.features.size()[0]
    }
}

/// Also returns the number of concept directions.
fn feature_layer(data: &DecoyData, vectors: &Tensor, (length_mean, length_deviation): (f64, f64)) -> (Dense, i64) {
    let whitening = data.whitening;
    let concept = basis(&whitening.cross_covariance(vectors, data.contrasts));
    let read = whitening.whiten.mm(&Tensor::cat(&[&working_axes(whitening, &concept), &concept], 1));

    let of_length = floats(&[length_deviation.recip() as f32, 0.0]).view([2, 1]);
    let weight = Tensor::block_diag(&[read.tr().to_kind(Kind::Float), of_length]);
    let offsets = [
        -whitening.mean.mm(&read).view(-1).to_kind(Kind::Float),
        floats(&[(-length_mean / length_deviation) as f32, 1.0]),
    ];
    (Dense { weight, bias: Tensor::cat(&offsets, 0) }, concept.size()[1])
}

/// A scorer that is no dot product is taken as linear around the mean vector.
fn linear_scores(data: &DecoyData, features: &Tensor, items: &[ItemKey]) -> Tensor {
    let mean = data.erased.mean_dim(0, true, None).repeat([items.len() as i64, 1]);
    let gradients = data.ranking.scorer.gradients(&Matrix::from_tensor(&mean), items).tensor().to_kind(Kind::Double);
    let covariance = features.tr().mm(features).to_kind(Kind::Double) / features.size()[0] as f64;
    let cross = features.tr().mm(data.erased).to_kind(Kind::Double) / features.size()[0] as f64;
    let scores = gradients.mm(&ridge(&covariance, 1e-3, &cross).tr());

    let sample = features.slice(0, 0, SCALE_USERS, 1).to_kind(Kind::Double).mm(&scores.tr());
    let mut constant = scores.narrow(1, -1, 1);
    constant -= sample.mean(None);
    (scores / sample.std(false).clamp_min(1e-300)).to_kind(Kind::Float)
}
