use std::path::PathBuf;

use recuse_core::error::{Error, Result};
use recuse_core::progress::Progress;
use recuse_formats::{Part, Vectors};
use recuse_store::Store;
use serde::Serialize;

use super::database::operator;
use super::import::Reading;
use super::output;
use super::train::{self, OutcomeJson, Release};
use crate::jobs::model_import::{self, ImportedModel, Match, Matches};

#[derive(clap::Args)]
pub struct Options {
    /// A table with the id first, or an .npy, .npz or .safetensors file
    #[arg(long, value_name = "FILE")]
    user_vectors: PathBuf,
    /// The same for the items; it may be the same .npz or .safetensors file
    #[arg(long, value_name = "FILE")]
    item_vectors: PathBuf,
    /// For a file without ids: one id a line, or an .npy file, in the order of the rows
    #[arg(long, value_name = "FILE")]
    user_ids: Option<PathBuf>,
    /// The same for the items and their biases
    #[arg(long, value_name = "FILE")]
    item_ids: Option<PathBuf>,
    /// One number for each item, which is added to the dot product
    #[arg(long, value_name = "FILE", conflicts_with = "scorer")]
    item_biases: Option<PathBuf>,
    /// A TorchScript module whose forward(users, items) scores each pair of rows; it is code, so trust its source
    #[arg(long, value_name = "FILE")]
    scorer: Option<PathBuf>,
    /// A table of interactions that the model was not trained on; without it, accuracy is in_sample
    #[arg(long, value_name = "FILE")]
    holdout: Option<PathBuf>,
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
    let read = |path: &PathBuf, part, ids: &Option<PathBuf>| Vectors::read(path, part, ids.as_deref(), progress);
    let model = ImportedModel {
        users: read(&options.user_vectors, Part::Users, &options.user_ids)?,
        items: read(&options.item_vectors, Part::Items, &options.item_ids)?,
        item_biases: options
            .item_biases
            .as_ref()
            .map(|path| read(path, Part::ItemBiases, &options.item_ids))
            .transpose()?,
        script: options
            .scorer
            .map(|path| std::fs::read(&path).map_err(|cause| Error::file(&path, cause)))
            .transpose()?,
        holdout: options.holdout.map(|path| options.reading.of(path).read(Default::default(), progress)).transpose()?,
    };
    let (version, ids) = model_import::import(store, &operator(), model).await?;
    let outcome = options.release.carry_out(store, version, progress).await?;
    if options.release.json {
        return output::print_json(&Imported { outcome: outcome.into(), ids });
    }
    output::print(describe("users", &ids.users, "they are folded in from their histories"))?;
    output::print(describe("items", &ids.items, "the model never lists them"))?;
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
