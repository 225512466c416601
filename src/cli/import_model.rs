use std::path::PathBuf;

use recuse_core::error::{Code, Result};

use recuse_formats::Opener;
use recuse_store::Store;
use serde::Serialize;

use super::database::operator;
use super::host::Host;
use super::model_files::{ItemFiles, UserFiles};
use super::table_flags;
use super::train::{self, OutcomeJson, Release};
use recuse_service::models;
use recuse_service::models::{ImportedModel, Match, Matches};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    user_files: UserFiles,
    /// Like --user-vectors; it may be the same .npz or .safetensors file
    #[arg(long, value_name = "FILE")]
    item_vectors: PathBuf,
    #[command(flatten)]
    item_files: ItemFiles,
    #[command(flatten)]
    release: Release,
    /// Serve it even if it scores far under the list of the most popular items
    #[arg(long, conflicts_with = "no_activate")]
    force: bool,
    #[command(flatten, next_help_heading = "Reading the holdout")]
    reading: table_flags::Interactions,
}

#[derive(Serialize)]
struct Imported {
    #[serde(flatten)]
    outcome: OutcomeJson,
    ids: Matches,
    notes: Vec<String>,
}

pub async fn run(host: &dyn Host, store: &Store, options: Options) -> Result<()> {
    let progress = &host.progress();
    let conventions = options.reading.text.conventions();
    let opener = Opener::new(&conventions, progress);
    let holdout = options.item_files.holdout.clone().map(|path| options.reading.source(Some(path)));
    let model = ImportedModel {
        users: options.user_files.read(&opener)?,
        items: options.item_files.read(&options.item_vectors, &options.user_files.ignore_columns, &opener)?,
        holdout: holdout.map(|source| source.read(progress)).transpose()?,
    };
    let mut notes = opener.into_notes();
    notes.extend(model.holdout.iter().flat_map(|holdout| holdout.notes.clone()));

    let (version, ids) = models::import(store, &operator(), model).await?;
    let report = store.read().await?.model(version).await?.report;
    if let Some(shortfall) = report.shortfall().filter(|_| !options.force && !options.release.no_activate) {
        let advice = "check that the tables are not swapped, that the ids are those of the rows, and that each column is a dimension; --force serves it all the same";
        let refusal = format!("model {version} is stored but not served, and the old one stays: {shortfall}; {advice}");
        return Err(Code::InvalidFile.because([refusal].into_iter().chain(notes).collect::<Vec<_>>().join("\n")));
    }

    let outcome = options.release.carry_out(store, version, progress).await?;
    if options.release.json {
        return host.print_json(&Imported { outcome: outcome.into(), ids, notes });
    }
    notes.iter().try_for_each(|note| host.print(note))?;
    host.print(describe("users", &ids.users, "they are folded in from their histories"))?;
    host.print(describe("items", &ids.items, "the model never lists them"))?;
    if ids.samples > 0 {
        host.print(format!("Kept {} samples for fits and audits.", ids.samples))?;
    }
    if ids.unusable_holdout_rows > 0 {
        host.print(format!("{} rows of the holdout repeat a pair or have no vector.", ids.unusable_holdout_rows))?;
    }
    host.print(train::describe(&outcome))
}

fn describe(what: &str, Match { matched, unmatched, unmatched_examples, missing }: &Match, fate: &str) -> String {
    let mut text = format!("Matched {matched} {what}.");
    if *unmatched > 0 {
        text += &format!(" Left out {unmatched} unmatched ids, which are unknown or deleted: {unmatched_examples:?}.");
    }
    if *missing > 0 {
        text += &format!(" {missing} {what} with interactions have no vector; {fate}.");
    }
    text
}
