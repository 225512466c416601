use std::path::PathBuf;

use recuse_core::error::Result;
use recuse_core::progress::Progress;

use recuse_store::Store;
use serde::Serialize;

use super::database::operator;
use super::import::Reading;
use super::model_files::{ItemFiles, UserFiles};
use super::output;
use super::train::{self, OutcomeJson, Release};
use crate::jobs::model_import;
use crate::own_model::{ImportedModel, Match, Matches};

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
    #[command(flatten, next_help_heading = "Reading the holdout")]
    reading: Reading,
}

#[derive(Serialize)]
struct Imported {
    #[serde(flatten)]
    outcome: OutcomeJson,
    ids: Matches,
}

pub async fn run(store: &Store, options: Options) -> Result<()> {
    let progress = &Progress::visible();
    let holdout = options.item_files.holdout.clone().map(|path| options.reading.of(Some(path)));
    let model = ImportedModel {
        users: options.user_files.read(progress)?,
        items: options.item_files.read(&options.item_vectors, progress)?,
        holdout: holdout.map(|source| source.read(progress)).transpose()?,
    };
    let (version, ids) = model_import::import(store, &operator(), model).await?;
    let outcome = options.release.carry_out(store, version, progress).await?;
    if options.release.json {
        return output::print_json(&Imported { outcome: outcome.into(), ids });
    }
    output::print(describe("users", &ids.users, "they are folded in from their histories"))?;
    output::print(describe("items", &ids.items, "the model never lists them"))?;
    if ids.samples > 0 {
        output::print(format!("Kept {} samples for fits and audits.", ids.samples))?;
    }
    if ids.unusable_holdout_rows > 0 {
        output::print(format!("{} rows of the holdout repeat a pair or have no vector.", ids.unusable_holdout_rows))?;
    }
    output::print(train::describe(&outcome))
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
