use itertools::Itertools;
use serde::Serialize;

use super::{operator, output};
use crate::error::{Error, Result};
use crate::jobs::models;
use crate::models::ModelKind;
use crate::numeric::Progress;
use crate::store::{ModelRecord, ModuleRecord, Store};

#[derive(Default, clap::Args)]
pub struct Options {
    #[arg(long, value_enum, default_value_t, value_name = "NAME")]
    model: ModelKind,
    /// The same data and seed give the same model
    #[arg(long, default_value_t = 0, value_name = "N")]
    seed: u64,
    /// Store the model without serving it
    #[arg(long)]
    no_activate: bool,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
pub struct Outcome {
    #[serde(flatten)]
    model: ModelRecord,
    /// The modules that were refitted for it.
    modules: Vec<ModuleRecord>,
}

pub async fn run(store: &Store, options: Options) -> Result<()> {
    let outcome = train(store, &options).await?;
    match options.json {
        true => output::print_json(&outcome),
        false => output::print(describe(&outcome)),
    }
}

pub async fn train(store: &Store, options: &Options) -> Result<Outcome> {
    let progress = Progress::visible();
    let version = models::train(store, &operator(), options.model, options.seed, &progress).await?;
    let mut modules = Vec::new();
    if !options.no_activate {
        let lineup = models::activate(store, &operator(), version, &progress).await.map_err(|failure| Error {
            detail: format!("model {version} is stored but not served, and the old one stays: {}", failure.error),
            ..failure.error
        })?;
        modules.extend(lineup.modules.into_values());
    }
    Ok(Outcome { model: store.read().await?.model(version).await?, modules })
}

pub fn describe(Outcome { model, modules }: &Outcome) -> String {
    let (report, state) = (&model.report, if model.active { "active" } else { "not active" });
    let mut lines =
        vec![format!("Model {} ({}) trained in {:.1} s, and is {state}.", model.version, model.model, report.seconds)];
    let rows = [(model.model.to_string(), report.accuracy), ("most popular".into(), report.most_popular)].map(
        |(name, found)| {
            let figures = found.map(|found| [found.hr_at_5, found.ndcg_at_5, found.hr_at_10, found.ndcg_at_10])?;
            Some([name].into_iter().chain(figures.map(|figure| format!("{figure:.4}"))).collect())
        },
    );
    lines.push(match report.accuracy {
        Some(_) => output::table(&["", "HR@5", "NDCG@5", "HR@10", "NDCG@10"], rows.into_iter().flatten()),
        None => "No user has enough interactions to test it on.".into(),
    });
    let refit = |module: &ModuleRecord| {
        format!("Module {} erases {}: {}.", module.version, module.attribute, module.audit.verdict_reason)
    };
    lines.into_iter().chain(modules.iter().map(refit)).join("\n")
}
