//! Estimates the share of NDCG@10 that an eraser keeps, from the fit users alone.
//!
//! Real hits are too few to steer by. So a user is taken to pick an item by the softmax of their unerased scores, and a
//! list is worth its expected DCG. A model's scores need not be calibrated, so real interactions set the temperature,
//! and they correct the estimate where they clearly disagree with it.

use std::iter::zip;

use itertools::Itertools;
use rayon::prelude::*;
use recuse_core::dataset::{ItemKey, UserKey, without};
use recuse_core::erasure::{NoiseKey, Step};
use recuse_core::numeric::{Matrix, Moments, Rng, mean};
use recuse_core::ranking::{LIST_LENGTH, RankingContext, Scored, Scorer, items_of};

use crate::cohort::Cohort;
use crate::series::Series;

/// The vectors that an estimate is taken on, and the real interactions that are looked at.
const ROWS: usize = 2048;
const PICKS: usize = 4096;
/// An erased list is drawn from this many of the unerased vector's best items, so a row costs the same in any catalogue.
const CANDIDATES: usize = 512;
/// With fewer real interactions among the candidates than this, the temperature is a guess.
const MIN_PICKS: usize = 50;
/// That guess, and the bounds of a fitted one: factors on scores whose mean distance from the best is 1.
const USUAL_SHARPNESS: f64 = 4.0;
const SHARPNESS_RANGE: (f64, f64) = (1.0, 20.0);
/// The real interactions correct an estimate only as far as it lies over this many standard errors from theirs.
const TOLERATED_ERRORS: f64 = 1.0;
/// The bounds of that correction, as a factor on the loss.
const CORRECTION_RANGE: (f64, f64) = (0.5, 5.0);
/// Without items: the share of NDCG that is lost for each share of the variance that the vectors move by.
const LOSS_PER_VARIANCE: f64 = 0.8;

pub struct Accuracy<'a> {
    vectors: Matrix,
    measure: Measure<'a>,
    /// Whether real interactions say what NDCG is worth here.
    pub is_calibrated: bool,
}

enum Measure<'a> {
    Lists {
        scorer: &'a dyn Scorer,
        /// For each of the vectors.
        rows: Vec<Candidates>,
        /// Only those that were made with the users' own vectors.
        picks: Vec<Pick>,
    },
    /// The total variance of the vectors.
    Distance(f64),
}

/// One vector's best unseen items, best first, with the chance that each is the user's next.
struct Candidates {
    items: Vec<ItemKey>,
    chances: Vec<f64>,
}

/// A real interaction: the user's vector then, its candidates, and the place among them of the item that was picked.
struct Pick {
    vector: Vec<f32>,
    list: Vec<Scored>,
    place: usize,
}

impl<'a> Accuracy<'a> {
    pub fn of(cohort: &Cohort, ranking: Option<RankingContext<'a>>) -> Self {
        let own = cohort.own_series();
        let rows = Rng::new(0).distinct(ROWS, own.rows()).collect_vec();
        let vectors = own.points.vectors.select(rows.iter().copied());
        let ranked = ranking.and_then(|ranking| {
            let best = |&row: &usize| {
                let history = ranking.histories.of(cohort.users[row / own.per_user]);
                ranking.scorer.top_k(own.points.vectors.row(row), own.points.seen(row, history), CANDIDATES)
            };
            let lists: Vec<_> = rows.par_iter().map(best).collect();
            let spread = mean(lists.iter().flat_map(|list| gaps(list))).filter(|&spread| spread > 0.0)?;
            let (mut picks, are_own) = picks(cohort, ranking);
            let fitted = fit_sharpness(&picks, spread);
            picks.retain(|_| are_own && fitted.is_some());

            let sharpness = fitted.unwrap_or(USUAL_SHARPNESS / spread);
            let candidates =
                |list: &Vec<Scored>| Candidates { items: items_of(list), chances: softmax(&gaps(list), sharpness) };
            let rows = lists.iter().map(candidates).collect();
            Some((Measure::Lists { scorer: ranking.scorer, rows, picks }, fitted.is_some()))
        });
        let variance = || Moments::of(&vectors).deviation().powi(2) * vectors.dim() as f64;
        let (measure, is_calibrated) = ranked.unwrap_or_else(|| (Measure::Distance(variance()), false));
        Self { vectors, measure, is_calibrated }
    }

    /// The items that lists are drawn from.
    pub fn items(&self) -> Vec<ItemKey> {
        let Measure::Lists { rows, .. } = &self.measure else { return Vec::new() };
        rows.iter().flat_map(|row| row.items.iter().copied()).unique().collect()
    }

    pub fn kept(&self, step: &Step) -> f64 {
        let (loss, correction) = self.loss_and_correction(step);
        1.0 - loss * correction
    }

    /// The share of NDCG that the softmax expects `step` to lose, and the factor on it that the real interactions call for.
    pub fn loss_and_correction(&self, step: &Step) -> (f64, f64) {
        let expected = self.expected_loss(step, 0..self.vectors.rows());
        let Measure::Lists { scorer, picks, .. } = &self.measure else { return (expected, 1.0) };
        let gains = |pick: &Pick| {
            let scores = scorer.scores_of(&erased(step, &pick.vector), &items_of(&pick.list));
            [pick.place, scores.iter().filter(|&&score| score > scores[pick.place]).count()].map(gain)
        };
        let gains = picks.iter().map(gains).collect_vec();
        let whole: f64 = gains.iter().map(|[before, _]| before).sum();
        if whole == 0.0 || expected <= 0.0 {
            return (expected, 1.0);
        }

        let real = gains.iter().map(|[before, after]| before - after).sum::<f64>() / whole;
        let variance: f64 = gains.iter().map(|[before, after]| ((1.0 - real) * before - after).powi(2)).sum();
        let margin = TOLERATED_ERRORS * variance.sqrt() / whole;
        let corrected = expected.max(real - margin).min(real + margin);
        (expected, (corrected / expected).clamp(CORRECTION_RANGE.0, CORRECTION_RANGE.1))
    }

    /// The uncorrected loss on some of the vectors. The numbers of `rows` wrap round.
    pub fn expected_loss(&self, step: &Step, rows: impl Iterator<Item = usize>) -> f64 {
        let mut before = 0.0;
        let mut lost = 0.0;
        for row in rows.map(|row| row % self.vectors.rows()) {
            let vector = self.vectors.row(row);
            let erased = erased(step, vector);
            match &self.measure {
                Measure::Lists { scorer, rows, .. } => {
                    let Candidates { items, chances } = &rows[row];
                    let scores = scorer.scores_of(&erased, items);
                    let top = zip(scores, chances).k_largest_by(LIST_LENGTH, |left, right| left.0.total_cmp(&right.0));
                    let whole = expected_dcg(chances.iter());
                    before += whole;
                    lost += whole - expected_dcg(top.map(|(_, chance)| chance));
                }
                Measure::Distance(variance) => {
                    let moved: f64 = zip(vector, erased).map(|(old, new)| f64::from(new - old).powi(2)).sum();
                    before += variance;
                    lost += moved * LOSS_PER_VARIANCE;
                }
            }
        }
        lost / before.max(f64::MIN_POSITIVE)
    }
}

fn erased(step: &Step, vector: &[f32]) -> Vec<f32> {
    Step::apply_all(std::slice::from_ref(step), NoiseKey::folded_in(vector, None), vector)
}

/// What a hit at this place of a list, from 0, adds to its DCG.
fn gain(place: usize) -> f64 {
    if place < LIST_LENGTH { (place as f64 + 2.0).log2().recip() } else { 0.0 }
}

fn expected_dcg<'a>(chances: impl Iterator<Item = &'a f64>) -> f64 {
    chances.take(LIST_LENGTH).enumerate().map(|(place, chance)| chance * gain(place)).sum()
}

fn gaps(list: &[Scored]) -> Vec<f64> {
    list.iter().map(|one| f64::from(list[0].score - one.score)).collect()
}

fn softmax(gaps: &[f64], sharpness: f64) -> Vec<f64> {
    let masses = gaps.iter().map(|gap| (-gap * sharpness).exp()).collect_vec();
    let total: f64 = masses.iter().sum();
    masses.into_iter().map(|mass| mass / total).collect()
}

/// The fit users' withheld items, if the model has withheld any of theirs, or else the next item at points of their
/// timelines. Also says whether the vectors are the users' own, and not folded in.
fn picks(cohort: &Cohort, ranking: RankingContext) -> (Vec<Pick>, bool) {
    let pick = |vector: &[f32], seen: &[ItemKey], item: ItemKey| {
        let list = ranking.scorer.top_k(vector, seen, CANDIDATES);
        Some(Pick { place: list.iter().position(|one| one.item == item)?, vector: vector.into(), list })
    };
    let withheld_of = |(row, &user): (usize, &UserKey)| ranking.holdout.of(user).iter().map(move |&item| (row, item));
    let withheld = cohort.users.iter().enumerate().flat_map(withheld_of).take(PICKS).collect_vec();
    let of_withheld = |&(row, item): &(usize, ItemKey)| {
        let user = cohort.users[row];
        pick(cohort.vectors.row(row), &without(ranking.histories.of(user), ranking.holdout.of(user)), item)
    };
    let Some(Series { points, per_user }) = cohort.timeline.as_ref().filter(|_| withheld.is_empty()) else {
        return (withheld.par_iter().filter_map(of_withheld).collect(), true);
    };

    let of_next = |&row: &usize| {
        let history = ranking.histories.of(cohort.users[row / per_user]);
        pick(points.vectors.row(row), points.seen(row, history), *history.get(points.spans[row].end)?)
    };
    let rows = Rng::new(0).distinct(PICKS, points.spans.len()).collect_vec();
    (rows.par_iter().filter_map(of_next).collect(), cohort.moves)
}

/// The most likely factor on the scores: that at which the softmax expects the gaps that the picks really had.
fn fit_sharpness(picks: &[Pick], spread: f64) -> Option<f64> {
    picks.get(MIN_PICKS - 1)?;
    let all_gaps = picks.iter().map(|pick| gaps(&pick.list)).collect_vec();
    let observed: f64 = zip(picks, &all_gaps).map(|(pick, gaps)| gaps[pick.place]).sum();
    let expected = |sharpness: f64| -> f64 {
        all_gaps.iter().flat_map(|gaps| zip(softmax(gaps, sharpness), gaps)).map(|(chance, gap)| chance * gap).sum()
    };
    let mut too_flat = SHARPNESS_RANGE.0 / spread;
    let mut too_sharp = SHARPNESS_RANGE.1 / spread;
    for _ in 0..7 {
        let middle = (too_flat * too_sharp).sqrt();
        *(if expected(middle) > observed { &mut too_flat } else { &mut too_sharp }) = middle;
    }
    Some((too_flat * too_sharp).sqrt())
}
