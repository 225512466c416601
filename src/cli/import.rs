use std::path::PathBuf;

use itertools::Itertools;
use recuse_core::error::Result;
use recuse_formats::{Preview, Source};
use recuse_store::{AttributeRecord, MAX_EVENTS, Store};
use serde::Serialize;

use super::database::operator;
use super::host::Host;
use super::{output, table_flags};
use recuse_service::data::{self, ImportMode, ImportSummary};

#[derive(clap::Args)]
pub struct Options {
    /// Show how the tables are read, and what would be merged and skipped; store nothing
    #[arg(long)]
    dry_run: bool,
    /// Print the summary as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    source: SourceOptions,
}

#[derive(clap::Args)]
pub struct SourceOptions {
    /// A data set's folder, or a table of user_id,item_id[,rating][,timestamp][,event] in CSV, TSV, Parquet or JSON Lines
    #[arg(required_unless_present_any = ["users", "items"])]
    path: Option<PathBuf>,
    /// A table of user_id and one column for each attribute; an empty cell is unknown
    #[arg(long, value_name = "FILE")]
    users: Option<PathBuf>,
    /// A table of item_id[,title][,categories][,hidden], whose other columns are properties
    #[arg(long, value_name = "FILE")]
    items: Option<PathBuf>,
    #[command(flatten, next_help_heading = "Reading the tables")]
    interactions: table_flags::Interactions,
    #[command(flatten, next_help_heading = "The users table")]
    pub users_table: table_flags::Users,
    #[command(flatten, next_help_heading = "The items table")]
    items_table: table_flags::Items,
}

impl SourceOptions {
    pub fn into_source(self) -> Source {
        let source = self.users_table.added_to(self.interactions.source(self.path), self.users);
        self.items_table.added_to(source, self.items)
    }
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
    skipped_before_deletion: usize,
    skipped_expired: usize,
    skipped_corrected: usize,
    skipped_over_limit: usize,
    skipped_without_id: usize,
    skipped_by_filter: usize,
    attributes: Vec<AttributeRecord>,
    tables: Vec<PreviewJson>,
    notes: Vec<String>,
}

#[derive(Serialize)]
struct PreviewJson {
    path: String,
    columns: Vec<ColumnJson>,
    fields: &'static [&'static str],
    rows: Vec<Vec<String>>,
}

#[derive(Serialize)]
struct ColumnJson {
    name: String,
    read_as: Option<&'static str>,
}

impl From<Preview> for PreviewJson {
    fn from(Preview { path, columns, fields, rows }: Preview) -> Self {
        let columns = columns.into_iter().map(|(name, read_as)| ColumnJson { name, read_as }).collect();
        Self { path: path.display().to_string(), columns, fields, rows }
    }
}

impl From<ImportSummary> for SummaryJson {
    fn from(summary: ImportSummary) -> Self {
        let ImportSummary {
            users,
            items,
            new_items,
            interactions,
            low_ratings,
            left_out,
            appended,
            attributes,
            skipped,
            previews,
            notes,
        } = summary;
        Self {
            users,
            new_users: appended.new_users,
            users_without_history: appended.users_without_history,
            items,
            new_items,
            interactions,
            new_interactions: appended.new_events,
            merged_interactions: appended.repeated_events,
            skipped_low_ratings: low_ratings,
            skipped_deleted_users: left_out.deleted_users,
            skipped_before_deletion: left_out.before_deletion,
            skipped_expired: left_out.expired,
            skipped_corrected: left_out.corrected,
            skipped_over_limit: appended.excess_events,
            skipped_without_id: skipped.without_id,
            skipped_by_filter: skipped.filtered_out,
            attributes,
            tables: previews.into_iter().map(Into::into).collect(),
            notes,
        }
    }
}

pub async fn run(host: &dyn Host, store: &Store, options: Options) -> Result<()> {
    let source = options.source.into_source();
    let mode = if options.dry_run { ImportMode::DryRun } else { ImportMode::Store };
    let mut summary = data::import(store, &operator(), &source, mode, &host.progress()).await?;
    if !options.dry_run {
        summary.previews.clear();
    }
    if options.json {
        return host.print_json(&SummaryJson::from(summary));
    }
    summary.previews.iter().try_for_each(|preview| host.print(describe_table(preview)))?;
    host.print(describe(&summary))?;
    if options.dry_run { host.print("This was a dry run: nothing is stored.") } else { Ok(()) }
}

fn describe_table(Preview { path, columns, fields, rows }: &Preview) -> String {
    let shown = |text: &str| text.replace(char::is_control, " ");
    let columns = columns.iter().map(|(name, role)| vec![shown(name), role.unwrap_or("(ignored)").into()]);
    let rows = rows.iter().map(|row| row.iter().map(|cell| shown(cell)).collect());
    format!(
        "{}\n{}\n\n{}\n",
        path.display(),
        output::table(&["column", "read as"], columns),
        output::table(fields, rows)
    )
}

pub fn describe(summary: &ImportSummary) -> String {
    let mut lines = vec![format!(
        "Read {} interactions ({} new), {} users ({} new) and {} items ({} new).",
        summary.interactions,
        summary.appended.new_events,
        summary.users,
        summary.appended.new_users,
        summary.items,
        summary.new_items
    )];
    for (count, what) in [
        (
            summary.appended.repeated_events,
            "Passed over {} interactions that are stored already, or in the files twice.",
        ),
        (summary.low_ratings, "{} interactions are rated under --min-rating: they count as seen, and not as liked."),
        (summary.skipped.without_id, "Skipped {} rows that have no id."),
        (summary.skipped.filtered_out, "Skipped {} rows of other events."),
        (summary.left_out.deleted_users, "Skipped {} users who were deleted, with their interactions and labels."),
        (summary.left_out.before_deletion, "Skipped {} rows from before their user's deletion."),
        (summary.left_out.expired, "Skipped {} rows that are older than retention_days."),
        (summary.left_out.corrected, "Skipped {} interactions that were deleted, or labels that were cleared."),
        (summary.appended.excess_events, &format!("Skipped {{}} rows of users who have {MAX_EVENTS} events.")),
    ] {
        lines.extend((count > 0).then(|| what.replace("{}", &count.to_string())));
    }
    if let Some(example) = &summary.appended.example_without_history {
        let count = summary.appended.users_without_history;
        let example = example.as_str();
        lines.push(format!(
            "{count} users have no interactions, such as {example:?}; if that is a surprise, compare the tables' ids."
        ));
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
