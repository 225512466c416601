//! A differentiable stand-in for an attacker who sees only top-10 lists.
//!
//! Lists leak even when vectors do not, since the items a user has seen are left out: what men have
//! all watched turns up in women's lists. This term asks that each item be listed equally often for
//! every class, given the users' real histories.

use rayon::prelude::*;
use recuse_compute::{MatrixExt, floats, indices};
use recuse_core::dataset::UserKey;
use recuse_core::numeric::Matrix;
use recuse_core::ranking::{RankingContext, Scored};
use tch::{Kind, Tensor};

const LIST: i64 = 10;
/// Only a user's best few items can enter or leave the list between two looks at the catalogue.
const CANDIDATES: usize = 24;
/// The gradients of this many users are taken in one pass.
const GRADIENT_USERS: usize = 64;
/// The softness of a list's edge, as a share of the mean score gap from rank 5 to rank 20.
const SOFTNESS: f64 = 0.15;
/// Added to each item's count, so that an item in very few lists does not dominate.
const PRIOR_COUNT: f64 = 10.0;

/// Lists are left alone while their imbalance is under this many times what chance gives, and get the
/// full weight from one more. Below it, an attacker finds little and the term mostly fits noise.
const TOLERATED: f64 = 2.5;

/// Each user's best unseen items, with their scores as linear functions of the user's vector.
pub struct Candidates {
    anchors: Tensor,
    /// Item rows, flat; a user with too few items is padded with one past the last.
    items: Tensor,
    item_count: i64,
    scores: Tensor,
    /// users x candidates x width.
    gradients: Tensor,
    temperature: f64,
}

impl Candidates {
    pub fn near(ranking: RankingContext, users: &[UserKey], vectors: &Tensor) -> Self {
        let anchors = Matrix::from_tensor(vectors);
        let dim = anchors.dim();
        let padding = ranking.histories.items();
        let look = |(row, &user): (usize, &UserKey)| {
            ranking.scorer.top_k(anchors.row(row), ranking.histories.of(user), CANDIDATES)
        };
        let lists: Vec<Vec<Scored>> = users.par_iter().enumerate().map(look).collect();
        let mut items = Vec::new();
        let mut scores = Vec::new();
        let mut all_gradients = Vec::new();
        for (start, part) in (0..).step_by(GRADIENT_USERS).zip(lists.chunks(GRADIENT_USERS)) {
            let pairs = (start..).zip(part).flat_map(|(row, best)| best.iter().map(move |one| (row, one.item)));
            let (rows, listed): (Vec<_>, Vec<_>) = pairs.unzip();
            let gradients = ranking.scorer.gradients(&anchors.select(rows), &listed);
            let mut gradients = gradients.iter();
            for best in part {
                let lowest = best.last().map_or(0.0, |one| one.score);
                items.extend((0..CANDIDATES).map(|rank| best.get(rank).map_or(padding, |one| one.item.row())));
                scores.extend((0..CANDIDATES).map(|rank| best.get(rank).map_or(lowest, |one| one.score)));
                gradients.by_ref().take(best.len()).for_each(|gradient| all_gradients.extend_from_slice(gradient));
                all_gradients.resize(items.len() * dim, 0.0);
            }
        }
        let scores = floats(&scores).view([-1, CANDIDATES as i64]);
        Self {
            anchors: vectors.detach(),
            items: indices(items),
            item_count: padding as i64 + 1,
            temperature: (SOFTNESS * (scores.select(1, 4) - scores.select(1, 19)).mean(None).double_value(&[]))
                .max(1e-6),
            gradients: floats(&all_gradients).view([-1, CANDIDATES as i64, dim as i64]),
            scores,
        }
    }

    /// The covariance of the gradients: a shift of a vector matters as far as it moves these scores apart.
    pub fn score_metric(&self) -> Tensor {
        let gradients = self.gradients.flatten(0, 1);
        let centred = &gradients - gradients.mean_dim(0, true, None);
        centred.tr().mm(&centred) / gradients.size()[0] as f64
    }

    /// How much of the `contrasts` the items' soft counts explain: a chi-squared statistic over the items.
    pub fn imbalance(&self, vectors: &Tensor, contrasts: &Tensor) -> Tensor {
        let listed = self.listed(vectors);
        let counts = self.by_item(&listed.detach()) + PRIOR_COUNT;
        let explained = |contrast: &Tensor| (self.by_item(&(&listed * contrast)).square() / &counts).sum(None);
        contrasts.split(1, 1).iter().map(explained).sum::<Tensor>() / vectors.size()[0] as f64
    }

    /// From 0 to 1, how clearly these users' lists are out of balance as they are.
    pub fn need(&self, contrasts: &Tensor) -> f64 {
        let listed = self.listed(&self.anchors);
        let items = (self.by_item(&listed.square()) / (self.by_item(&listed) + PRIOR_COUNT)).sum(None);
        let by_chance = items * contrasts.square().sum(None) / (listed.size()[0] as f64).powi(2);
        let ratio = (self.imbalance(&self.anchors, contrasts) / by_chance.clamp_min(1e-30)).double_value(&[]);
        (ratio - TOLERATED).clamp(0.0, 1.0)
    }

    /// For each candidate, near 1 if it is in its user's list and near 0 if not.
    fn listed(&self, vectors: &Tensor) -> Tensor {
        let scores =
            &self.scores + (vectors - &self.anchors).unsqueeze(1).bmm(&self.gradients.transpose(1, 2)).squeeze_dim(1);
        let edge = scores.topk(LIST + 1, 1, true, true).0.narrow(1, LIST - 1, 2).mean_dim(1, true, None);
        ((scores - edge) / self.temperature).sigmoid()
    }

    fn by_item(&self, amounts: &Tensor) -> Tensor {
        Tensor::zeros([self.item_count], (Kind::Float, amounts.device())).index_add(0, &self.items, &amounts.view(-1))
    }
}
