//! The training loop that all models share: rounds of steps, each followed by a validation.

use std::time::Instant;

use serde::{Deserialize, Serialize};
use tch::{Tensor, nn};
use utoipa::ToSchema;

use super::adversary::{Adversary, Opposition};
use super::batch::{Batch, BatchSize, Sampler};
use super::model::Frozen;
use super::schedule::Schedule;
use super::{Model, ModelKind};
use crate::dataset::{Histories, Split};
use crate::erasure::Stack;
use crate::error::{Code, Result};
use crate::numeric::{Draws, Parameters, Progress};
use crate::ranking::{self, Accuracy, Case};

/// The last pass, over the interactions that were withheld for the test, starts at this share of the rate.
const LAST_PASS_RATE: f64 = 0.5;
const LAST_PASS_ROUNDS: usize = 5;

pub struct Pace {
    /// For the largest batch.
    pub learning_rate: f64,
    pub batch: BatchSize,
}

pub struct Loss {
    pub value: Tensor,
    /// The vectors of the batch's users, for an adversary.
    pub users: Tensor,
}

/// A model in training.
pub trait Network {
    fn pace(&self) -> Pace;

    fn loss(&mut self, batch: Batch) -> Loss;

    /// Completes the gradients, for a network that takes part of its forward pass outside autograd.
    fn finish_backward(&self) {}

    fn freeze(&self) -> Frozen;
}

pub struct Trained {
    pub model: Model,
    pub report: TrainingReport,
}

/// How a model did on withheld interactions: each user's last one, or for an imported model its holdout.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct TrainingReport {
    /// Null if no user has enough interactions to withhold any.
    pub accuracy: Option<Accuracy>,
    /// The same for a list of the most popular items.
    pub most_popular: Option<Accuracy>,
    pub test_users: usize,
    /// The model may have been trained on the interactions that it was tested on, which flatters it.
    pub in_sample: bool,
    /// 0 for an imported model, as is `seconds`.
    pub rounds: usize,
    pub seconds: f64,
}

impl TrainingReport {
    /// `known` is what the most-popular list is made from.
    pub fn test(model: &Model, known: &Histories, cases: &[Case]) -> Self {
        Self {
            accuracy: ranking::test(model, &Stack::default(), cases),
            most_popular: ranking::test_most_popular(known, cases),
            test_users: cases.len(),
            in_sample: model.holdout().in_sample,
            rounds: 0,
            seconds: 0.0,
        }
    }
}

#[derive(Clone, Copy, Default)]
pub struct Extras<'a> {
    pub opposition: Option<Opposition<'a>>,
    /// A split that withholds less, for a short last pass once the model has been tested.
    pub last_pass: Option<&'a Split>,
}

pub fn train(kind: ModelKind, split: &Split, seed: u64, extras: Extras, progress: &Progress) -> Result<Trained> {
    if split.train.interactions() == 0 {
        return Err(
            Code::TooFewInteractions.because("there are no interactions to train on; run `recuse import` first")
        );
    }
    let (start, mut run) = (Instant::now(), Run::new(kind, &split.train, Draws::new(seed)));
    run.adversary =
        extras.opposition.map(|opposition| Adversary::new(opposition, run.network.freeze().users.width() as i64, seed));
    let (mut schedule, mut kept) = (Schedule::default(), None);
    let bar = progress.bar(format!("training {kind}"), schedule.expected_rounds());
    while !schedule.is_over() {
        run.round(|share| schedule.factor(share), progress)?;
        let model = run.network.freeze().trained_on(split);
        // With nothing to validate on, every round ties and the last model is kept.
        let score = ranking::validate(&model, split).unwrap_or(0.0);
        // An earlier round may rank better only because the adversary had not yet caught up.
        if schedule.record(score) || run.adversary.is_some() {
            kept = Some(model);
        }
        bar.set_length((schedule.expected_rounds() + extras.last_pass.map_or(0, |_| LAST_PASS_ROUNDS)) as u64);
        bar.inc(1);
        bar.set_message(format!("validation {score:.4}"));
    }
    let mut model = kept.expect("the first round is the best so far");
    let tested = TrainingReport::test(&model, &split.train, &Case::last_of(split));

    if let Some(fuller) = extras.last_pass {
        let mut last = Run::new(kind, &fuller.train, run.draws);
        last.parameters.copy_from(&run.parameters);
        for round in bar.wrap_iter(0..LAST_PASS_ROUNDS) {
            last.round(|share| LAST_PASS_RATE * (1.0 - (round as f64 + share) / LAST_PASS_ROUNDS as f64), progress)?;
        }
        model = last.network.freeze().trained_on(fuller);
    }
    let report =
        TrainingReport { rounds: schedule.expected_rounds(), seconds: start.elapsed().as_secs_f64(), ..tested };
    Ok(Trained { model, report })
}

/// A network, and what it takes to step it.
struct Run<'a> {
    parameters: Parameters,
    network: Box<dyn Network>,
    sampler: Sampler<'a>,
    optimiser: nn::Optimizer,
    rate: f64,
    draws: Draws,
    adversary: Option<Adversary<'a>>,
}

impl<'a> Run<'a> {
    fn new(kind: ModelKind, train: &'a Histories, mut draws: Draws) -> Self {
        let mut parameters = Parameters::new();
        let network = kind.network(train, &mut parameters, &mut draws);
        let pace = network.pace();
        let sampler = Sampler::new(train, pace.batch);
        let rate = pace.learning_rate * sampler.rate_factor;
        Self { optimiser: parameters.adam(rate, 0.0), parameters, network, sampler, rate, draws, adversary: None }
    }

    /// `factor` scales the learning rate, given the share of the round that has passed.
    fn round(&mut self, factor: impl Fn(f64) -> f64, progress: &Progress) -> Result<()> {
        let steps = self.sampler.steps_per_round;
        for step in 0..steps {
            progress.check()?;
            self.optimiser.set_lr(self.rate * factor(step as f64 / steps as f64));
            self.optimiser.zero_grad();
            let keys = self.sampler.draw(&mut self.draws);
            let Loss { value, users } = self.network.loss(self.sampler.batch(&keys, &mut self.draws));
            match self.adversary.as_mut().and_then(|adversary| adversary.oppose(&keys, &users)) {
                Some(reversed) => (value + reversed).backward(),
                None => value.backward(),
            }
            self.network.finish_backward();
            self.optimiser.step();
        }
        Ok(())
    }
}
