//! Fits and audits the missing erasers side by side. All their inputs are read at one revision, and no lock is held.

use std::collections::BTreeMap;
use std::time::Instant;

use itertools::Itertools;
use rayon::prelude::*;
use recuse_core::audit::{Audit, Limits};
use recuse_core::blob::Blob;
use recuse_core::dataset::{AttributeName, Classes};
use recuse_core::erasure::{Eraser, Method, ModuleConfig};
use recuse_core::error::{Code, Error, Result};
use recuse_core::progress::Progress;
use recuse_erasure::{Auditor, Cohorts, Fitted, Fitter, Member};
use recuse_store::{AttributeRecord, Horizon, ModuleSet, ReadTransaction, State};

use super::plan::{Module, Modules, Plan};
use super::sample::Sample;
use crate::data::census_of;

/// An eraser that is fitted and audited, and not yet stored.
pub struct Built {
    pub blob: Blob,
    /// The settings of its first attribute, with what the fit chose. They are stored if it is a module.
    pub config: ModuleConfig,
    pub seconds: f64,
    /// An attribute that has too few labels has none. Its own module comes first in the eraser, and that audit stands.
    pub audits: BTreeMap<AttributeName, Audit>,
}

/// What one round of building has made, and from which data.
pub struct Round {
    pub erasers: Vec<(Modules, Result<Built>)>,
    /// Its model is the one that they were fitted for.
    pub audited: State,
    pub horizon: Horizon,
    /// The attributes that got a new module, with their classes as they were then.
    pub counted: Vec<AttributeRecord>,
}

/// What a fit needs of one attribute.
struct Attribute {
    config: ModuleConfig,
    limits: Vec<Limits>,
    /// `None` if too few labels are left.
    classes: Option<Classes>,
    /// Its stored module, if a set is to apply that as it is.
    module: Option<Result<Eraser>>,
}

pub struct Inputs {
    sets: Vec<Modules>,
    sample: Sample,
    attributes: BTreeMap<AttributeName, Attribute>,
    round: Round,
}

/// A set applies a module of these methods as it is. Fitted again, `dp` would give one user two draws of noise.
fn is_applied_whole(config: &ModuleConfig) -> bool {
    matches!(config.method, Method::Dp | Method::PauPaper)
}

impl Inputs {
    pub async fn read(read: &mut ReadTransaction, plan: &Plan, sets: Vec<Modules>, earlier: &[Round]) -> Result<Self> {
        let modules: BTreeMap<_, _> = sets.iter().flatten().collect();
        let sample = Sample::read(read, plan.model_version, &modules.keys().copied().cloned().collect_vec()).await?;
        let dim = sample.model.dim();
        let audited = State { model_version: Some(plan.model_version), ..read.state().await? };
        let mut round = Round { erasers: Vec::new(), audited, horizon: read.horizon().await?, counted: Vec::new() };

        let mut attributes = BTreeMap::new();
        for (name, module) in modules {
            let classes = match sample.classes(read, name).await {
                Err(error) if error.code != Code::TooFewLabels => return Err(error),
                classes => classes,
            };
            let limits = plan.terms(name).iter().map(|terms| terms.limits).collect();
            let attribute = match module {
                Module::New(overrides) => {
                    let classes = classes.map_err(|error| explain_shortage(plan, name, error))?;
                    let record = read.attribute(name).await?;
                    let census = census_of(read, name, &record.definition, &sample.labels[name]).await?;
                    round.counted.push(AttributeRecord { census, ..record });
                    let alone = Modules::from([(name.clone(), module.clone())]);
                    let built = Round::find(earlier, plan, &alone).filter(|_| is_applied_whole(&overrides.config()));
                    let module =
                        built.map(|(_, built)| Eraser::load(built.as_ref().map_err(Error::clone)?.blob.decode()?, dim));
                    Attribute { config: overrides.config(), limits, classes: Some(classes), module }
                }
                &Module::Stored(version) => {
                    let config = read.module(version).await?.config;
                    let is_needed = classes.is_err() || is_applied_whole(&config);
                    let module =
                        if is_needed { Some(read.load_eraser(&ModuleSet(vec![version]), dim).await) } else { None };
                    Attribute { config, limits, classes: classes.ok(), module }
                }
            };
            attributes.insert(name.clone(), attribute);
        }

        // A set that applies a new module as it is waits for the round after that module's.
        let is_ready = |name| attributes[name].module.is_some() || !is_applied_whole(&attributes[name].config);
        let sets = sets.iter().filter(|set| set.len() == 1 || set.keys().all(is_ready)).cloned().collect();
        Ok(Self { sets, sample, attributes, round })
    }

    /// While the erasers are fitted, the unerased vectors are attacked.
    pub fn build(self, progress: &Progress) -> Result<Round> {
        let Self { sets, sample, attributes, round } = self;
        let labelled = attributes.iter().filter_map(|(name, one)| Some((name, one.classes.as_ref()?)));
        let (names, classes): (Vec<_>, Vec<_>) = labelled.unzip();
        let ranking = Some(sample.model.ranking(&sample.histories));
        let title = names.iter().join(", ");
        let bar = progress.bar(format!("erasing {title}"), sets.len());
        let cohorts = &timed("vectors", &title, || Cohorts::of(&sample.vectors(), &classes, &sample.model.holdout)).0;
        let auditor = Auditor::new(cohorts, ranking, &classes);
        let fitter = Fitter { cohort: &cohorts.fit, ranking, progress };

        let fit_and_attack = |set: &Modules| {
            let title = set.keys().join(", ");
            let members: Vec<_> = set.keys().map(|name| attributes[name].member()).try_collect()?;
            let (fitted, seconds) = timed("fit", &title, || fitter.fit(&members));
            let Fitted { eraser, chosen, has_spent_on } = fitted?;
            // It is loaded from its bytes, so that the audit measures what will be served.
            let blob = Blob::encode(&eraser.save());
            let eraser = Eraser::load(blob.decode()?, sample.model.dim()).map_err(diverged)?;
            let config = attributes[set.keys().next().expect("no set is empty")].config.clone();
            let built =
                Built { blob, config: config.with_choice(chosen, has_spent_on), seconds, audits: BTreeMap::new() };

            let places = names.iter().positions(|&name| set.contains_key(name)).collect_vec();
            let after = timed("attack on the erased", &title, || auditor.after(&eraser, &places, progress)).0?;
            Ok((built, after, places))
        };
        // The largest sets take longest, so they start first.
        let sets = sets.into_iter().rev().collect_vec();
        let (attacked, before) = rayon::join(
            || sets.par_iter().with_max_len(1).map(fit_and_attack).inspect(|_| bar.inc(1)).collect::<Vec<Result<_>>>(),
            || timed("attack on the unerased", &title, || auditor.before(progress)).0,
        );
        progress.check()?;
        let before = before?;

        let with_audits = |(built, after, places): (Built, _, Vec<usize>)| {
            let audits = auditor.audits(&before, after, &sample.items);
            Built { audits: places.iter().map(|&place| names[place].clone()).zip(audits).collect(), ..built }
        };
        let findings = || attacked.into_par_iter().map(|attacked| attacked.map(with_audits)).collect::<Vec<_>>();
        Ok(Round { erasers: sets.into_iter().zip(timed("findings", &title, findings).0).collect(), ..round })
    }
}

impl Round {
    /// The eraser of `modules` for the plan's model, if one of `rounds` has tried to build it.
    pub fn find<'a>(rounds: &'a [Self], plan: &Plan, modules: &Modules) -> Option<(&'a Self, &'a Result<Built>)> {
        let for_model = rounds.iter().filter(|round| round.audited.model_version == Some(plan.model_version));
        let mut all = for_model.flat_map(|round| round.erasers.iter().map(move |(set, built)| (round, set, built)));
        all.find(|(_, set, _)| *set == modules).map(|(round, _, built)| (round, built))
    }
}

impl Attribute {
    fn member(&self) -> Result<Member<'_>> {
        match (&self.module, &self.classes) {
            (Some(module), _) => module.as_ref().map(Member::Module).map_err(Error::clone),
            (None, Some(classes)) => Ok(Member::Labelled { config: &self.config, classes, limits: &self.limits }),
            (None, None) => unreachable!("an attribute without labels is read with its module"),
        }
    }
}

/// Logs how long a stage took, and returns its result with the seconds.
fn timed<T>(stage: &str, attributes: &str, work: impl FnOnce() -> T) -> (T, f64) {
    let start = Instant::now();
    let result = work();
    let seconds = start.elapsed().as_secs_f64();
    tracing::info!(stage, attributes, seconds, "a stage of an erasure ended");
    (result, seconds)
}

fn explain_shortage(plan: &Plan, name: &AttributeName, error: Error) -> Error {
    if plan.found.model_version == Some(plan.model_version) {
        return error;
    }
    let advice = "Add labels, or withdraw its requests, and try again";
    error.code.because(format!("`{name}` is in force and cannot be refitted for this model: {error}. {advice}"))
}

pub fn diverged(error: Error) -> Error {
    Code::TrainingFailed.because(format!("training diverged: {error}"))
}
