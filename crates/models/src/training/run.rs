//! Rounds of steps, each followed by a validation.

use std::time::Instant;

use recuse_compute::Parameters;
use recuse_core::dataset::{Histories, Split};
use recuse_core::error::{Code, Result};
use recuse_core::numeric::Rng;
use recuse_core::progress::Progress;
use recuse_core::ranking::Case;
use recuse_core::training::{ModelConfig, TrainingReport};
use tch::nn;

use super::adversary::{Adversary, AdversaryConfig};
use super::schedule::Schedule;
use super::validation::validate;
use crate::model::Model;
use crate::networks::{Loss, Network, Sampler, new_network};

/// The last pass, over the interactions that were withheld for the test, starts at this share of the rate.
const LAST_PASS_RATE: f64 = 0.5;

pub struct Trained {
    pub model: Model,
    pub report: TrainingReport,
}

#[derive(Clone, Copy, Default)]
pub struct TrainingOptions<'a> {
    pub adversary: Option<AdversaryConfig<'a>>,
    /// A split that withholds less, for a short last pass once the rounds are over. The model is then tested on it.
    pub last_pass: Option<&'a Split>,
}

/// The report is of the very model that is returned. `config.privacy` is for the caller to apply to `split`.
pub fn train(config: ModelConfig, split: &Split, options: TrainingOptions, progress: &Progress) -> Result<Trained> {
    if split.train.interactions() == 0 {
        return Err(
            Code::TooFewInteractions.because("there are no interactions to train on; run `recuse import` first")
        );
    }
    let start = Instant::now();
    let mut run = Run::new(config, &split.train, Rng::new(config.seed));
    run.adversary = options.adversary.map(|adversary| Adversary::new(adversary, config.dim() as i64, config.seed));

    let mut schedule = Schedule::default();
    let mut kept = None;
    let bar = progress.bar(format!("training {}", config.model), schedule.expected_rounds());
    while !schedule.is_over() {
        run.round(|share| schedule.factor(share), progress)?;
        let model = run.network.freeze().trained_on(split);
        // With nothing to validate on, every round ties and the last model is kept.
        let score = validate(&model, split).unwrap_or(0.0);
        // An earlier round may rank better only because the adversary had not yet caught up.
        if schedule.record(score) || run.adversary.is_some() {
            kept = Some(model);
        }
        bar.set_length((schedule.expected_rounds() + options.last_pass.map_or(0, |_| run.sampler.last_rounds)) as u64);
        bar.inc(1);
        bar.set_message(format!("validation {score:.4}"));
    }
    let mut model = kept.expect("the first round is the best so far");

    if let Some(fuller) = options.last_pass {
        let mut last = Run::new(config, &fuller.train, run.rng);
        last.parameters.copy_from(&run.parameters);
        let rounds = last.sampler.last_rounds;
        for round in bar.wrap_iter(0..rounds) {
            last.round(|share| LAST_PASS_RATE * (1.0 - (round as f64 + share) / rounds as f64), progress)?;
        }
        model = last.network.freeze().trained_on(fuller);
    }
    let unseen = options.last_pass.unwrap_or(split);
    let tested = model.test(&unseen.train, &Case::last_of(unseen));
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
    reads_weights: bool,
    rate: f64,
    rng: Rng,
    adversary: Option<Adversary<'a>>,
}

impl<'a> Run<'a> {
    fn new(model: ModelConfig, train: &'a Histories, mut rng: Rng) -> Self {
        let mut parameters = Parameters::new();
        let network = new_network(model, train, &mut parameters, &mut rng);
        let config = network.config();
        let sampler = Sampler::new(train, config.batch);
        let rate = config.learning_rate * sampler.rate_factor;
        Self {
            optimiser: parameters.adam(rate, 0.0),
            parameters,
            network,
            sampler,
            reads_weights: model.model.follows_history(),
            rate,
            rng,
            adversary: None,
        }
    }

    /// `factor` scales the learning rate, given the share of the round that has passed.
    fn round(&mut self, factor: impl Fn(f64) -> f64, progress: &Progress) -> Result<()> {
        let steps = self.sampler.steps_per_round;
        let thinned = if self.reads_weights { None } else { self.sampler.thinned(&mut self.rng) };
        for step in 0..steps {
            progress.check()?;
            self.optimiser.set_lr(self.rate * factor(step as f64 / steps as f64));
            self.optimiser.zero_grad();
            let keys = self.sampler.draw(&mut self.rng);
            let Loss { value, users } = self.network.loss(self.sampler.batch(&keys, thinned.as_ref(), &mut self.rng));
            match self.adversary.as_mut().and_then(|adversary| adversary.reversed_loss(&keys, &users)) {
                Some(reversed) => (value + reversed).backward(),
                None => value.backward(),
            }
            self.network.finish_backward();
            self.optimiser.step();
        }
        Ok(())
    }
}
