//! What a shift of a vector costs: the KL divergence from the softmax of its scores to that of the new ones.
//!
//! It is prepared for fixed batches of vectors. A batch scores only the items that are among the best of one of its
//! vectors, so a step costs the same in any catalogue. Scores are taken as linear in the shift, as a dot product is.

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use rayon::prelude::*;
use recuse_compute::{MatrixExt, floats, indices};
use recuse_core::dataset::ItemKey;
use recuse_core::numeric::{Matrix, mean};
use recuse_core::ranking::{LIST_LENGTH, RankingContext, Scored};
use tch::{Kind, Tensor};

use super::examples::Example;
use super::space::Space;
use crate::fit::whitening::Whitening;

pub const COST_BATCH: usize = 128;
const BEST_ITEMS: usize = 64;
const MAX_BATCH_ITEMS: usize = 768;
/// Scores have any scale, so the softmax gets the temperature at which the top 10 has this share of the best items' mass.
const TOP_MASS: f32 = 0.7;
/// Each of a vector's first wanted items takes an equal share of the softmax that is aimed at.
const WANTED_ITEMS: usize = 8;
/// The logit of a seen item. It is finite, so that a user who has seen everything does no harm.
const SEEN_LOGIT: f32 = -1e4;
/// The gradients of this many items are taken in one pass.
const GRADIENT_ITEMS: usize = 2048;
const WHITENED_BATCHES: usize = 16;
const PROFILE_DAMPING: f64 = 1e-3;
/// Without items: the cost of moving every vector to the mean.
const COST_OF_COLLAPSE: f64 = 2.0;

pub enum Cost {
    Ranking {
        batches: Vec<Batch>,
        /// For each item of any batch, its logit's gradient in coordinates.
        gradients: Tensor,
        /// Whitens profiles. A profile is the mean of the gradients under a softmax.
        whiten: Tensor,
    },
    /// Without items to rank, a shift costs its squared length. This is the matrix of that, in coordinates.
    Distance(Tensor),
}

pub struct Batch {
    /// Rows of the gradients.
    items: Tensor,
    /// Vectors x items, before any shift.
    log_probabilities: Tensor,
    /// For each vector, the profile that it should have.
    aim: Tensor,
    weights: Tensor,
}

impl Cost {
    /// Each `COST_BATCH` of the `examples` make a batch.
    pub fn of(examples: &[Example], space: &Space, ranking: Option<RankingContext>) -> Self {
        ranking.and_then(|ranking| Self::of_rankings(examples, space, ranking)).unwrap_or_else(|| {
            let metric = space.write.mm(&space.write.tr());
            Self::Distance((&metric / metric.trace() * COST_OF_COLLAPSE).to_kind(Kind::Float))
        })
    }

    /// `None` if the scores rank nothing.
    fn of_rankings(examples: &[Example], space: &Space, ranking: RankingContext) -> Option<Self> {
        let best = |example: &Example| ranking.scorer.top_k(example.vector, example.seen, BEST_ITEMS);
        let lists: Vec<Vec<Scored>> = examples.par_iter().map(best).collect();
        let sharpness = sharpness(&lists)?;

        // Each item has its gradient at the first vector that lists it.
        let mut first_vectors = IndexMap::new();
        for (example, list) in examples.iter().zip(&lists) {
            list.iter().for_each(|one| _ = first_vectors.entry(one.item).or_insert(example.vector));
        }
        let gradients_of = |pairs: &[(&ItemKey, &&[f32])]| {
            let vectors = Matrix::from_rows(examples[0].vector.len(), pairs.iter().map(|(_, vector)| vector));
            let gradients = ranking.scorer.gradients(&vectors, &pairs.iter().map(|&(&item, _)| item).collect_vec());
            (gradients.tensor().to_kind(Kind::Double).mm(&space.write.tr()) * f64::from(sharpness)).to_kind(Kind::Float)
        };
        let gradients =
            Tensor::cat(&first_vectors.iter().collect_vec().chunks(GRADIENT_ITEMS).map(gradients_of).collect_vec(), 0);

        let batch = |(examples, lists): (&[Example], &[Vec<Scored>])| {
            let by_rank =
                (0..BEST_ITEMS).flat_map(|rank| lists.iter().filter_map(move |list| Some(list.get(rank)?.item)));
            let fallback = first_vectors.keys().copied().take(1);
            let items: IndexSet<ItemKey> = by_rank.chain(fallback).unique().take(MAX_BATCH_ITEMS).collect();
            let log_probabilities = logits(examples, &items, sharpness, ranking).tensor().log_softmax(1, None);
            let wanted = wanted_shares(examples, &items).tensor();
            let aim = log_probabilities.exp() * (1.0f32 - wanted.sum_dim_intlist(1, true, None)) + wanted;
            let weights = floats(&examples.iter().map(|example| example.cost_weight).collect_vec()).unsqueeze(1);
            let items = indices(items.iter().filter_map(|item| first_vectors.get_index_of(item)));
            Batch { weights, aim: aim.mm(&gradients.index_select(0, &items)), items, log_probabilities }
        };
        let batches: Vec<_> = examples.chunks(COST_BATCH).zip(lists.chunks(COST_BATCH)).map(batch).collect();
        let profiles = |batch: &Batch| batch.log_probabilities.exp().mm(&gradients.index_select(0, &batch.items));
        let whitening =
            Whitening::of(&Tensor::cat(&batches.iter().take(WHITENED_BATCHES).map(profiles).collect_vec(), 0));
        Some(Self::Ranking { whiten: whitening.damped(PROFILE_DAMPING).to_kind(Kind::Float), batches, gradients })
    }

    /// A surrogate loss for `shifts` to the vectors of one batch: its gradient is that of their mean cost, and its value
    /// means nothing. `with_profiles` also asks for their lists' whitened profiles, if there are lists.
    pub fn loss(&self, batch: usize, shifts: &Tensor, with_profiles: bool) -> (Tensor, Option<Tensor>) {
        let (costs, profiles) = match self {
            Self::Distance(metric) => (shifts.mm(metric) * shifts, None),
            Self::Ranking { batches, gradients, whiten } => {
                let Batch { items, log_probabilities, aim, weights } = &batches[batch];
                let gradients = gradients.index_select(0, items);
                let moved = if with_profiles { shifts.shallow_clone() } else { shifts.detach() };
                let profiles = log_probabilities.addmm(&moved, &gradients.tr()).softmax(1, None).mm(&gradients);
                ((profiles.detach() - aim) * weights * shifts, with_profiles.then(|| profiles.mm(whiten)))
            }
        };
        (costs.sum(None) / shifts.size()[0] as f64, profiles)
    }
}

fn logits(examples: &[Example], items: &IndexSet<ItemKey>, sharpness: f32, ranking: RankingContext) -> Matrix {
    let keys = items.iter().copied().collect_vec();
    let row = |example: &Example| {
        let scores = ranking.scorer.scores_of(example.vector, &keys);
        let best = scores.iter().copied().fold(f32::MIN, f32::max);
        let mut logits = scores.iter().map(|score| ((score - best) * sharpness).max(SEEN_LOGIT)).collect_vec();
        example.seen.iter().filter_map(|item| items.get_index_of(item)).for_each(|column| logits[column] = SEEN_LOGIT);
        logits
    };
    Matrix::from_rows(items.len(), examples.par_iter().map(row).collect::<Vec<_>>())
}

/// How much of each example's softmax goes to its wanted items. The rest stays as it is.
fn wanted_shares(examples: &[Example], items: &IndexSet<ItemKey>) -> Matrix {
    let mut shares = Matrix::zeros(examples.len(), items.len());
    for (row, example) in examples.iter().enumerate() {
        let columns = example.wanted.iter().take(WANTED_ITEMS).filter_map(|item| items.get_index_of(item));
        columns.for_each(|column| shares.row_mut(row)[column] = (WANTED_ITEMS as f32).recip());
    }
    shares
}

/// The factor on the scores that gives the top its mass. `None` if they are all alike.
fn sharpness(lists: &[Vec<Scored>]) -> Option<f32> {
    const LISTS: usize = 1024;
    let gaps = |list: &Vec<Scored>| list.iter().map(|one| list[0].score - one.score).collect_vec();
    let gaps = lists.iter().filter(|list| list.len() > 1).take(LISTS).map(gaps).collect_vec();
    let spread = mean(gaps.iter().flatten().map(|&gap| gap.into())).filter(|&spread| spread > 0.0)? as f32;
    let top_mass = |sharpness: f32| {
        let of_list = |gaps: &Vec<f32>| {
            let masses = gaps.iter().map(|gap| (-gap * sharpness).exp()).collect_vec();
            // The same share of a shorter list stands for its top.
            let top = (gaps.len() * LIST_LENGTH).div_ceil(BEST_ITEMS);
            masses[..top].iter().sum::<f32>() / masses.iter().sum::<f32>()
        };
        gaps.iter().map(of_list).sum::<f32>() / gaps.len() as f32
    };

    let mut too_flat = 0.1 / spread;
    let mut too_sharp = 10.0 / spread;
    for _ in 0..12 {
        let middle = too_flat.sqrt() * too_sharp.sqrt();
        *(if top_mass(middle) < TOP_MASS { &mut too_flat } else { &mut too_sharp }) = middle;
    }
    Some(too_sharp)
}
