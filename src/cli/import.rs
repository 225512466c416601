use std::path::PathBuf;

use itertools::Itertools;
use recuse_core::dataset::{AttributeName, Bins, Label};
use recuse_core::error::{Code, Result};
use recuse_core::progress::Progress;
use recuse_formats::{Columns, Source};
use recuse_store::Store;
use serde::Serialize;

use super::database::operator;
use super::output;
use crate::edits;
use crate::edits::ImportSummary;
use crate::http::wire;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    source: SourceOptions,
    /// Print the summary as JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
pub struct SourceOptions {
    /// A data set's folder, or a table of user_id,item_id[,rating][,timestamp] in CSV, TSV or Parquet, packed or not
    path: PathBuf,
    /// A table of user_id and one column for each attribute; an empty cell is unknown
    #[arg(long, value_name = "FILE")]
    users: Option<PathBuf>,
    /// A table of item_id[,title][,categories]
    #[arg(long, value_name = "FILE")]
    items: Option<PathBuf>,
    #[command(flatten)]
    labelling: Labelling,
    #[command(flatten)]
    reading: Reading,
}

/// How a users table's values become classes.
#[derive(clap::Args)]
pub struct Labelling {
    /// Cut a numeric attribute into classes, such as age=35,46; an edge belongs to the class above it, and `age=` clears them
    #[arg(long, value_name = "NAME=EDGES", value_parser = bins)]
    bins: Vec<(AttributeName, Option<Bins>)>,
    /// Values that mean unknown, such as age=-1,0
    #[arg(long, value_name = "NAME=VALUES", value_parser = missing)]
    missing: Vec<(AttributeName, Vec<Label>)>,
}

/// How a table of interactions is read.
#[derive(clap::Args)]
pub struct Reading {
    /// The name of the column of user ids
    #[arg(long, value_name = "NAME")]
    user_column: Option<String>,
    /// The name of the column of item ids
    #[arg(long, value_name = "NAME")]
    item_column: Option<String>,
    /// The name of the column of ratings
    #[arg(long, value_name = "NAME")]
    rating_column: Option<String>,
    /// The name of the column of times
    #[arg(long, visible_alias = "timestamp-column", value_name = "NAME")]
    time_column: Option<String>,
    /// An interaction that is rated lower is seen and not liked: its item is not listed, and is no positive
    #[arg(long, value_name = "RATING", value_parser = rating, allow_negative_numbers = true)]
    min_rating: Option<f32>,
}

impl SourceOptions {
    pub fn into_source(self) -> Source {
        let Self { path, users, items, labelling, reading } = self;
        labelling.of(Source { users, items, ..reading.of(Some(path)) })
    }
}

impl Labelling {
    pub fn of(self, source: Source) -> Source {
        Source { bins: self.bins, missing: self.missing, ..source }
    }
}

impl Reading {
    pub fn of(&self, path: Option<PathBuf>) -> Source {
        let columns = Columns {
            user: self.user_column.clone(),
            item: self.item_column.clone(),
            rating: self.rating_column.clone(),
            time: self.time_column.clone(),
        };
        Source { path, columns, min_rating: self.min_rating, ..Source::default() }
    }
}

fn rating(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|rating: &f32| rating.is_finite()).ok_or("expected a number")
}

fn assignment(text: &str) -> Result<(AttributeName, &str)> {
    let (name, values) =
        text.split_once('=').ok_or_else(|| Code::InvalidParameter.because("expected a name, `=` and values"))?;
    Ok((name.parse()?, values))
}

fn bins(text: &str) -> Result<(AttributeName, Option<Bins>)> {
    let (name, edges) = assignment(text)?;
    Ok((name, (!edges.is_empty()).then(|| edges.parse()).transpose()?))
}

fn missing(text: &str) -> Result<(AttributeName, Vec<Label>)> {
    let (name, values) = assignment(text)?;
    Ok((name, values.split(',').map(Label::parse).flatten_ok().try_collect()?))
}

#[derive(Serialize)]
struct SummaryJson {
    users: usize,
    new_users: usize,
    users_without_history: usize,
    items: usize,
    new_items: usize,
    interactions: usize,
    new_interactions: usize,
    merged_interactions: usize,
    skipped_low_ratings: usize,
    skipped_deleted_users: usize,
    attributes: Vec<wire::AttributeRecord>,
    notes: Vec<String>,
}

impl From<ImportSummary> for SummaryJson {
    fn from(
        ImportSummary { users, items, interactions, skipped_low_ratings, merged, attributes, notes }: ImportSummary,
    ) -> Self {
        Self {
            users,
            new_users: merged.new_users,
            users_without_history: merged.users_without_history,
            items,
            new_items: merged.new_items,
            interactions,
            new_interactions: merged.new_interactions,
            merged_interactions: merged.merged_interactions,
            skipped_low_ratings,
            skipped_deleted_users: merged.skipped_users,
            attributes: attributes.into_iter().map(Into::into).collect(),
            notes,
        }
    }
}

pub async fn run(store: &Store, options: Options) -> Result<()> {
    let summary = import(store, &options.source.into_source()).await?;
    match options.json {
        true => output::print_json(&SummaryJson::from(summary)),
        false => output::print(describe(&summary)),
    }
}

pub async fn import(store: &Store, source: &Source) -> Result<ImportSummary> {
    edits::import(store, &operator(), source, &Progress::visible()).await
}

pub fn describe(summary: &ImportSummary) -> String {
    let mut lines = vec![format!(
        "Read {} interactions ({} new), {} users ({} new) and {} items ({} new).",
        summary.interactions,
        summary.merged.new_interactions,
        summary.users,
        summary.merged.new_users,
        summary.items,
        summary.merged.new_items
    )];
    for (count, what) in [
        (
            summary.merged.merged_interactions,
            "Merged {} interactions that repeat a pair, in the files or in the database.",
        ),
        (
            summary.skipped_low_ratings,
            "{} interactions are rated under --min-rating: they count as seen, and not as liked.",
        ),
        (summary.merged.skipped_users, "Skipped {} users who were deleted, with their interactions and labels."),
    ] {
        lines.extend((count > 0).then(|| what.replace("{}", &count.to_string())));
    }
    if summary.merged.users_without_history > 0 {
        let count = summary.merged.users_without_history;
        lines.push(format!("{count} users have no interactions; if that is a surprise, compare the tables' ids."));
    }
    lines.extend(summary.attributes.iter().map(|attribute| match &attribute.census.obstacle {
        Some(obstacle) => format!("  {} cannot be unlearned yet: {obstacle}", attribute.name),
        None => {
            let classes =
                attribute.census.classes.iter().map(|class| format!("{} (about {})", class.name, class.users));
            format!("  {}: {}", attribute.name, classes.format(", "))
        }
    }));
    lines.iter().chain(&summary.notes).join("\n")
}
