//! Rounds of steps, each followed by a validation.

use std::time::Instant;

use recuse_compute::Parameters;
use recuse_core::dataset::{Histories, Split};
use recuse_core::error::{Code, Result};
use recuse_core::numeric::Rng;
use recuse_core::progress::Progress;
use recuse_core::ranking::Case;
use recuse_core::training::{ModelConfig, ModelKind, TrainingReport};
use tch::nn;

use super::adversary::{Adversary, AdversaryConfig};
use super::choice::choose_width;
use super::elsa::solve;
use super::schedule::Schedule;
use super::validation::validate;
use crate::model::Model;
use crate::networks::{Decomposition, Loss, Network, Sampler, new_network};

/// A last pass after the rate has fallen once starts at this share of it.
const LAST_PASS_RATE: f64 = 0.5;
/// A last pass in which it falls for the first time has at least this many rounds for each one before.
const CLOSING_ROUNDS_PER_ROUND: f64 = 1.25;

pub struct Trained {
    pub model: Model,
    pub report: TrainingReport,
    /// If there was a last pass: the model as it was before.
    pub before_last_pass: Option<Model>,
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
    let Fitted { first, last, rounds, choice } = match config.model {
        ModelKind::Elsa => decompose(config, split, options, progress)?,
        _ => descend(config, split, options, progress)?,
    };
    let (model, before_last_pass) = match last {
        Some(last) => (last, Some(first)),
        None => (first, None),
    };

    let unseen = options.last_pass.unwrap_or(split);
    let tested = model.test(&unseen.train, &Case::last_of(unseen));
    let choices = choice.into_iter().collect();
    let report = TrainingReport { rounds, seconds: start.elapsed().as_secs_f64(), choices, ..tested };
    Ok(Trained { model, report, before_last_pass })
}

struct Fitted {
    first: Model,
    /// After the last pass.
    last: Option<Model>,
    rounds: usize,
    /// Why it has its dimensions, unless they were given.
    choice: Option<String>,
}

fn decompose(config: ModelConfig, split: &Split, options: TrainingOptions, progress: &Progress) -> Result<Fitted> {
    if options.adversary.is_some() {
        let detail = "`elsa` is solved for in one step, so it cannot be trained against an adversary; leave out `adv`";
        return Err(Code::InvalidParameter.because(detail));
    }
    let (first, recipe) = solve(split, config.dim(), config.seed, progress)?;
    let again = |fuller: &Split| {
        Decomposition::of(&fuller.train, recipe.dim, &mut Rng::new(config.seed), progress)
            .map(|found| recipe.model(&found, fuller))
    };
    let why = || format!("It chose {} dimensions, which ranked the validation items best.", recipe.dim);
    Ok(Fitted {
        first,
        last: options.last_pass.map(again).transpose()?,
        rounds: 1,
        choice: config.dim().is_none().then(why),
    })
}

fn descend(config: ModelConfig, split: &Split, options: TrainingOptions, progress: &Progress) -> Result<Fitted> {
    let (chosen, why) = choose_width(&split.train);
    let shape = (config.model, config.dim().unwrap_or(chosen) as i64);
    let mut run = Run::new(shape, &split.train, Rng::new(config.seed));
    run.network.warm_up(&split.train, &mut run.rng, progress)?;
    run.adversary = options.adversary.map(|adversary| Adversary::new(adversary, shape.1, config.seed));

    let mut schedule = Schedule::default();
    let mut kept = None;
    let bar = progress.bar(format!("training {}", config.model), schedule.expected_rounds());
    // Windows learn little of the withheld interactions in a short last pass, so their rate falls in that pass alone.
    let closes_later = options.last_pass.is_some() && config.model.follows_history();
    let last_rounds = |sampler: &Sampler, earlier: usize| match closes_later {
        true => sampler.last_rounds.max((CLOSING_ROUNDS_PER_ROUND * earlier as f64) as usize),
        false => options.last_pass.map_or(0, |_| sampler.last_rounds),
    };
    while !(schedule.is_over() || (closes_later && schedule.has_stalled())) {
        run.round(|share| schedule.factor(share), progress)?;
        let model = run.network.freeze().trained_on(split);
        // With nothing to validate on, every round ties and the last model is kept.
        let score = validate(&model, split).unwrap_or(0.0);
        // An earlier round may rank better only because the adversary had not yet caught up.
        if schedule.record(score) || run.adversary.is_some() {
            kept = Some(model);
        }
        let first_rounds = if closes_later { schedule.stall() } else { schedule.expected_rounds() };
        bar.set_length((first_rounds + last_rounds(&run.sampler, first_rounds)) as u64);
        bar.inc(1);
        bar.set_message(format!("validation {score:.4}"));
    }
    let first = kept.expect("the first round is the best so far");

    let mut last = None;
    let rounds = last_rounds(&run.sampler, schedule.rounds());
    if let Some(fuller) = options.last_pass {
        let mut pass = Run::new(shape, &fuller.train, run.rng);
        pass.parameters.copy_from(&run.parameters);
        let start = if closes_later { 1.0 } else { LAST_PASS_RATE };
        for round in bar.wrap_iter(0..rounds) {
            pass.round(|share| start * (1.0 - (round as f64 + share) / rounds as f64), progress)?;
        }
        last = Some(pass.network.freeze().trained_on(fuller));
    }
    Ok(Fitted { first, last, rounds: schedule.rounds(), choice: config.dim().is_none().then_some(why) })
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
    fn new((kind, dim): (ModelKind, i64), train: &'a Histories, mut rng: Rng) -> Self {
        let mut parameters = Parameters::new();
        let network = new_network((kind, dim), train, &mut parameters, &mut rng);
        let config = network.config();
        let sampler = Sampler::new(train, config.batch);
        let rate = config.learning_rate * sampler.rate_factor;
        Self {
            optimiser: parameters.adam(rate, 0.0),
            parameters,
            network,
            sampler,
            reads_weights: kind.follows_history(),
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
            let rate = self.rate * factor(step as f64 / steps as f64);
            self.optimiser.set_lr(rate);
            self.optimiser.zero_grad();
            let keys = self.sampler.draw(&mut self.rng);
            let Loss { value, users } = self.network.loss(self.sampler.batch(&keys, thinned.as_ref(), &mut self.rng));
            match self.adversary.as_mut().and_then(|adversary| adversary.reversed_loss(&keys, &users)) {
                Some(reversed) => (value + reversed).backward(),
                None => value.backward(),
            }
            self.network.finish_backward();
            self.optimiser.step();
            self.parameters.step_tables(rate);
        }
        Ok(())
    }
}
