//! The weights of a blend, by a softmax over each event's candidates, with a Gaussian prior and Newton's method.
//!
//! Most returns are to items that no top 10 would hold. A plain softmax spends its weights on those, and then loses to
//! the trend alone. So for returns it is mixed with a uniform choice, which explains them instead. Within a session that
//! would starve the model, whose guesses are many and weak.

use std::array::from_fn;

use itertools::Itertools;
use recuse_compute::{MatrixExt, ridge};
use recuse_core::numeric::{Matrix, dot, mean};
use recuse_core::ranking::{BlendWeights, LIST_LENGTH, Visit, VisitFit};
use tch::Kind;

use super::replay::{Choice, Terms};

/// With fewer events, nothing can be said of how good a model is for a kind of visit.
pub const MIN_EVENTS: usize = 20;
const TERMS: usize = 5;
/// The weights without any event. The model's is for each standard deviation of its scores.
const PRIOR: Terms = [0.5, 0.4, 0.3, 0.1, 0.0];
/// One over the prior's variance. The three counts are nearly collinear, so their weights need holding.
const PRECISION: f32 = 10.0;
/// Added to the chance of the item of a return. It is about the chance that an item needs to enter a top 10.
const RETURN_FLOOR: f32 = 0.02;
const MAX_STEPS: usize = 40;
const MAX_HALVINGS: i32 = 10;
/// A step that gains less log-likelihood than this is the last.
const MIN_GAIN: f64 = 1e-3;

pub fn fit(visit: Visit, choices: &[Choice]) -> VisitFit {
    let scores = || choices.iter().flat_map(|choice| &choice.candidates).map(|terms| f64::from(terms[0]));
    let centre = mean(scores()).unwrap_or(0.0);
    let deviation = mean(scores().map(|score| (score - centre).powi(2))).unwrap_or(0.0).sqrt() as f32;
    let per_unit = if deviation > 0.0 { deviation.recip() } else { 0.0 };

    let standardised = |choice: &Choice| {
        let candidates =
            choice.candidates.iter().map(|&[score, rest @ ..]| [score * per_unit, rest[0], rest[1], rest[2], rest[3]]);
        Some((candidates.collect(), choice.chosen?))
    };
    let floor = if visit == Visit::Return { RETURN_FLOOR } else { f32::MIN_POSITIVE };
    let mut weights = Problem { events: choices.iter().filter_map(standardised).collect(), floor }.solve();
    // A list that runs against the model is no list for this person.
    weights[0] = weights[0].max(0.0) * per_unit;

    let [model, four_days, thirty_days, all_time, new_item] = weights;
    let share = |is_hit: &dyn Fn(&Choice) -> bool| mean(choices.iter().map(|choice| f64::from(is_hit(choice))));
    VisitFit {
        visit,
        weights: BlendWeights { model, four_days, thirty_days, all_time, new_item },
        events: choices.len(),
        hit_rate: share(&|choice| is_listed(choice, &weights)),
        trending_hit_rate: share(&|choice| choice.was_trending),
    }
}

/// Whether the event's item is in the top 10. Ties go by the candidates' order.
fn is_listed(choice: &Choice, weights: &Terms) -> bool {
    choice.chosen.is_some_and(|chosen| {
        let own = dot(weights, &choice.candidates[chosen]);
        let is_ahead = |&(place, terms): &(usize, &Terms)| {
            dot(weights, terms) > own || (dot(weights, terms) == own && place < chosen)
        };
        choice.candidates.iter().enumerate().filter(is_ahead).count() < LIST_LENGTH
    })
}

struct Problem {
    /// For each event whose item was a candidate: the candidates, and its place among them.
    events: Vec<(Vec<Terms>, usize)>,
    /// The uniform choice's part in each chance.
    floor: f32,
}

impl Problem {
    fn solve(&self) -> Terms {
        let mut weights = PRIOR;
        let mut loss = self.loss(&weights);
        for _ in 0..MAX_STEPS {
            let step = self.newton_step(&weights);
            let tried =
                (0..MAX_HALVINGS).map(|halvings| from_fn(|term| weights[term] - step[term] * 0.5f32.powi(halvings)));
            match tried.map(|next| (next, self.loss(&next))).find(|&(_, next_loss)| next_loss < loss - MIN_GAIN) {
                Some(better) => (weights, loss) = better,
                None => break,
            }
        }
        weights
    }

    /// The negative logarithm of the posterior.
    fn loss(&self, weights: &Terms) -> f64 {
        let chance = |(candidates, chosen): &(Vec<Terms>, usize)| chances(candidates, weights)[*chosen] + self.floor;
        let of_events = self.events.iter().map(|event| -f64::from(chance(event)).ln());
        let distance: Terms = from_fn(|term| weights[term] - PRIOR[term]);
        of_events.sum::<f64>() + f64::from(PRECISION * dot(&distance, &distance) / 2.0)
    }

    /// Each event counts by how far the softmax explains it, as in expectation maximisation.
    fn newton_step(&self, weights: &Terms) -> Vec<f32> {
        let mut gradient: Terms = from_fn(|term| PRECISION * (weights[term] - PRIOR[term]));
        let mut hessian = [[0.0; TERMS]; TERMS];
        for (candidates, chosen) in &self.events {
            let chances = chances(candidates, weights);
            let explained = chances[*chosen] / (chances[*chosen] + self.floor);
            let weighted = || candidates.iter().zip(&chances);
            let expected: Terms = from_fn(|term| weighted().map(|(terms, chance)| chance * terms[term]).sum());
            gradient = from_fn(|term| gradient[term] + explained * (expected[term] - candidates[*chosen][term]));

            let mut covariance = [[0.0; TERMS]; TERMS];
            for (terms, chance) in weighted() {
                let centred: Terms = from_fn(|term| terms[term] - expected[term]);
                covariance =
                    from_fn(|row| from_fn(|column| covariance[row][column] + chance * centred[row] * centred[column]));
            }
            hessian = from_fn(|row| from_fn(|column| hessian[row][column] + explained * covariance[row][column]));
        }
        let [hessian, gradient] = [Matrix::from_rows(TERMS, hessian), Matrix::new(TERMS, 1, gradient.into())]
            .map(|matrix| matrix.tensor().to_kind(Kind::Double));
        Matrix::from_tensor(&ridge(&hessian, PRECISION.into(), &gradient)).into_values()
    }
}

fn chances(candidates: &[Terms], weights: &Terms) -> Vec<f32> {
    let scores = candidates.iter().map(|terms| dot(weights, terms)).collect_vec();
    let highest = scores.iter().copied().fold(f32::MIN, f32::max);
    let odds = scores.iter().map(|score| (score - highest).exp()).collect_vec();
    let total: f32 = odds.iter().sum();
    odds.into_iter().map(|odds| odds / total).collect()
}

#[cfg(test)]
mod tests {
    use recuse_core::numeric::Rng;

    use super::*;

    /// Fits choices that were made by known weights, or at random by those who do not `heed` them. Returns the hit rate.
    fn assert_finds_the_weights(visit: Visit, events: usize, heeds: fn(&mut Rng) -> bool) -> Option<f64> {
        let truth = [30.0, 1.0, -0.5, 0.0, 0.7];
        let mut rng = Rng::new(0);
        let mut choice = |_| {
            let candidates: Vec<Terms> =
                (0..20).map(|_| [0.03, 1.0, 1.0, 1.0, 1.0].map(|scale| scale * rng.normal())).collect();
            let heed = f32::from(heeds(&mut rng));
            let with_gumbel_noise =
                candidates.iter().map(|terms| heed * dot(&truth, terms) - (-rng.uniform().ln()).ln());
            Choice { chosen: with_gumbel_noise.position_max_by(f32::total_cmp), candidates, was_trending: false }
        };
        let found = fit(visit, &(0..events).map(&mut choice).collect_vec());
        let BlendWeights { model, four_days, thirty_days, all_time, new_item } = found.weights;
        let errors = [0.03 * (model - 30.0), four_days - 1.0, thirty_days + 0.5, all_time, new_item - 0.7];
        assert!(errors.iter().all(|error| error.abs() < 0.07), "{found:?}");
        found.hit_rate
    }

    #[test]
    fn the_weights_that_made_the_choices_are_found_in_the_models_own_units() {
        let hit_rate = assert_finds_the_weights(Visit::Session, 3000, |_| true);
        assert!(hit_rate > Some(0.85), "{hit_rate:?}");
    }

    #[test]
    fn those_of_a_return_are_found_though_some_choose_at_random() {
        let heeds = |rng: &mut Rng| rng.uniform() < 1.0 / (1.0 + 20.0 * RETURN_FLOOR);
        let hit_rate = assert_finds_the_weights(Visit::Return, 10_000, heeds);
        // Over 0.85 of those who heed the terms, and half of the others.
        assert!(hit_rate > Some(0.75), "{hit_rate:?}");
    }
}
