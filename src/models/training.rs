//! The training loop that all models share: rounds of steps, each followed by a validation.

use std::time::Instant;

use serde::{Deserialize, Serialize};
use tch::Tensor;
use utoipa::ToSchema;

use super::{Model, ModelKind};
use crate::dataset::Split;
use crate::error::{Code, Result};
use crate::numeric::{Draws, Parameters, Progress};
use crate::ranking::{self, Accuracy};

const MOST_ROUNDS: usize = 60;
/// After this many rounds without a better validation, the learning rate drops.
const PATIENCE: usize = 2;
/// The learning rate's factor in each phase; training stops when the last one stalls.
const PHASES: [f64; 3] = [1.0, 0.3, 0.08];
/// Data with nothing to validate on is trained for this many rounds in each phase.
const BLIND_ROUNDS: usize = 3;

pub struct Pace {
    pub learning_rate: f64,
    pub steps_per_round: usize,
}

/// A model in training.
pub trait Network {
    fn pace(&self) -> Pace;

    /// The loss of one random batch.
    fn loss(&mut self, draws: &mut Draws) -> Tensor;

    /// Completes the gradients, for a network that takes part of its forward pass outside autograd.
    fn finish_backward(&mut self) {}

    fn freeze(&self) -> Model;
}

pub struct Trained {
    pub model: Model,
    pub report: TrainingReport,
}

/// How a model did on each user's last interaction, which it was not trained on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct TrainingReport {
    /// Null if no user has enough interactions to withhold any.
    pub accuracy: Option<Accuracy>,
    /// The same for a list of the most popular items.
    pub most_popular: Option<Accuracy>,
    pub test_users: usize,
    pub rounds: usize,
    pub seconds: f64,
}

pub fn train(kind: ModelKind, split: &Split, seed: u64, progress: &Progress) -> Result<Trained> {
    if split.train.interactions() == 0 {
        return Err(
            Code::TooFewInteractions.because("there are no interactions to train on; run `recuse import` first")
        );
    }
    let (start, mut draws, mut parameters) = (Instant::now(), Draws::new(seed), Parameters::new());
    let mut network = kind.network(&split.train, &mut parameters, &mut draws);
    let pace = network.pace();
    let mut optimiser = parameters.adam(pace.learning_rate, 0.0);
    let bar = progress.bar(format!("training {kind}"), PHASES.len() * PATIENCE);

    let (mut best, mut rounds) = (None::<(f64, Model)>, 0);
    for (phase, factor) in PHASES.into_iter().enumerate() {
        optimiser.set_lr(pace.learning_rate * factor);
        // Each phase competes only with itself: a slow start must not be cut short by an earlier peak.
        let (mut phase_best, mut stalled) = (f64::NEG_INFINITY, 0);
        for round in 0..MOST_ROUNDS {
            for _ in 0..pace.steps_per_round {
                progress.check()?;
                optimiser.zero_grad();
                network.loss(&mut draws).backward();
                network.finish_backward();
                optimiser.step();
            }
            rounds += 1;
            let model = network.freeze().trained_on(&split.train, &split.withheld);
            let score =
                ranking::validate(&model, split).unwrap_or((phase * BLIND_ROUNDS + round.min(BLIND_ROUNDS)) as f64);
            (phase_best, stalled) = if score > phase_best { (score, 0) } else { (phase_best, stalled + 1) };
            if best.as_ref().is_none_or(|(best, _)| score > *best) {
                best = Some((score, model));
            }
            bar.set_position(bar.position().max((phase * PATIENCE + stalled) as u64));
            bar.set_message(format!("round {rounds}, validation {score:.4}"));
            if stalled == PATIENCE {
                break;
            }
        }
    }

    let (_, model) = best.expect("at least one round ran");
    let report = TrainingReport {
        accuracy: ranking::test(&model, split),
        most_popular: ranking::test_most_popular(split),
        test_users: split.withheld.len(),
        rounds,
        seconds: start.elapsed().as_secs_f64(),
    };
    Ok(Trained { model, report })
}
