use std::num::NonZeroU32;

use itertools::Itertools;
use recuse_core::error::{Error, Result};
use recuse_core::progress::Progress;
use recuse_core::ranking::{Accuracy, BlendWeights, VisitFit};
use recuse_core::training::{Dimensions, Epsilon, Mechanism, ModelConfig, ModelKind, Privacy};
use recuse_store::{ModelRecord, ModuleRecord, Store};
use serde::Serialize;

use super::choices::one_of;
use super::database::operator;
use super::host::Host;
use super::output;
use crate::http::wire;
use recuse_service::models;

#[derive(Default, clap::Args)]
pub struct Options {
    /// [default: recency, or where the order of a history predicts nothing, elsa; with --dp-epsilon, mf]
    #[arg(long, value_parser = one_of::<ModelKind>(), value_name = "NAME")]
    model: Option<ModelKind>,
    /// How many values a vector has [default: by the data for recency and elsa, 64 for sasrec and ncf, else 32]
    #[arg(long, value_name = "N")]
    dimensions: Option<Dimensions>,
    /// Train recency, sasrec or elsa on a sample of users with this many interactions [default: 10000000]
    #[arg(long, value_name = "N")]
    max_interactions: Option<NonZeroU32>,
    /// The same data and seed give the same model, unless --dp-epsilon adds its secret noise
    #[arg(long, default_value_t = 0, value_name = "N")]
    seed: u64,
    /// Train on randomised feedback; the lower, the more noise
    #[arg(long, value_name = "E")]
    dp_epsilon: Option<Epsilon>,
    #[arg(long, value_parser = one_of::<Mechanism>(), default_value_t, requires = "dp_epsilon", value_name = "NAME")]
    dp_mechanism: Mechanism,
    #[command(flatten)]
    release: Release,
}

impl Options {
    pub fn of(model: Option<ModelKind>) -> Self {
        Self { model, ..Self::default() }
    }
}

/// What happens to a new model, however it was made.
#[derive(Default, clap::Args)]
pub struct Release {
    /// Store the model without serving it
    #[arg(long)]
    pub no_activate: bool,
    /// Print the result as JSON
    #[arg(long)]
    pub json: bool,
}

pub struct Outcome {
    model: ModelRecord,
    /// The modules that were refitted for it.
    modules: Vec<ModuleRecord>,
}

#[derive(Serialize)]
pub struct OutcomeJson {
    #[serde(flatten)]
    model: wire::ModelRecord,
    modules: Vec<wire::ModuleRecord>,
}

impl From<Outcome> for OutcomeJson {
    fn from(outcome: Outcome) -> Self {
        Self { model: outcome.model.into(), modules: outcome.modules.into_iter().map(Into::into).collect() }
    }
}

pub async fn run(host: &dyn Host, store: &Store, options: Options) -> Result<()> {
    let outcome = train(store, &options, &host.progress()).await?;
    match options.release.json {
        true => host.print_json(&OutcomeJson::from(outcome)),
        false => host.print(describe(&outcome)),
    }
}

pub async fn train(store: &Store, options: &Options, progress: &Progress) -> Result<Outcome> {
    let privacy = options.dp_epsilon.map(|epsilon| Privacy { epsilon, mechanism: options.dp_mechanism });
    let config = ModelConfig::new(options.model, options.seed, options.dimensions, privacy)?
        .sampling(options.max_interactions)?;

    let version = models::train(store, &operator(), config, progress).await?;
    options.release.carry_out(store, version, progress).await
}

impl Release {
    pub async fn carry_out(&self, store: &Store, version: i64, progress: &Progress) -> Result<Outcome> {
        let mut modules = Vec::new();
        if !self.no_activate {
            let active_modules =
                models::activate(store, &operator(), version, progress).await.map_err(|failure| Error {
                    detail: format!(
                        "model {version} is stored but not served, and the old one stays: {}",
                        failure.error
                    ),
                    ..failure.error
                })?;
            modules.extend(active_modules.modules.into_values());
        }
        Ok(Outcome { model: store.read().await?.model(version).await?, modules })
    }
}

/// `None` if no blend had any event to learn from.
fn visits_table(fits: &[VisitFit]) -> Option<String> {
    let row = |fit: &VisitFit| {
        let BlendWeights { model, four_days, thirty_days, all_time, new_item } = fit.weights;
        let rates =
            [fit.hit_rate, fit.trending_hit_rate].map(|rate| rate.map_or("-".into(), |rate| format!("{rate:.3}")));
        let weights = [model, four_days, thirty_days, all_time, new_item].map(|weight| format!("{weight:.2}"));
        [fit.visit.to_string(), fit.events.to_string()].into_iter().chain(rates).chain(weights).collect()
    };
    let header = ["visit", "events", "HR@10", "trending", "model", "4 days", "30 days", "all time", "new item"];
    let table = || output::table(&header, fits.iter().map(row));
    let caption = "With `at`, and for newcomers, lists blend in the trend. Their hit rates, and then the weights:";
    fits.iter().any(|fit| fit.events > 0).then(|| format!("{caption}\n{}", table()))
}

pub fn describe(Outcome { model, modules }: &Outcome) -> String {
    let report = &model.report;
    let state = if model.active { "active" } else { "not active" };
    let made = if model.seed.is_some() { format!("trained in {:.1} s", report.seconds) } else { "is stored".into() };
    let mut lines = vec![format!("Model {} ({}) {made}, and is {state}.", model.version, model.model)];
    lines.extend(report.choices.clone());
    lines.extend(model.privacy.iter().map(|one| format!("Mechanism: {}. {}", one.privacy.mechanism, one.guarantee)));
    let row = |(name, found): (&str, Option<Accuracy>)| {
        let figures = found.map(|found| [found.hr_at_5, found.ndcg_at_5, found.hr_at_10, found.ndcg_at_10])?;
        Some([name.into()].into_iter().chain(figures.map(|figure| format!("{figure:.4}"))).collect())
    };
    let rows =
        [(model.model.as_str(), report.accuracy), ("most popular", report.most_popular)].into_iter().filter_map(row);
    lines.push(match report.accuracy {
        Some(_) => output::table(&["", "HR@5", "NDCG@5", "HR@10", "NDCG@10"], rows),
        None => "No user has enough interactions to test it on.".into(),
    });
    lines.extend(visits_table(&report.visits));
    lines.extend(report.warning().map(|warning| format!("Warning: {warning}.")));
    if report.in_sample {
        lines.push(
            "These figures are in_sample: it may have been trained on the test items. Pass --holdout for real ones."
                .into(),
        );
    }
    let refit = |module: &ModuleRecord| {
        format!("Module {} erases {}: {}.", module.version, module.attribute, module.audit.verdict_reason)
    };
    lines.into_iter().chain(modules.iter().map(refit)).join("\n")
}
