use std::path::PathBuf;

use itertools::Itertools;
use recuse_core::error::Result;
use recuse_core::name::Name;
use recuse_formats::ObjectionTable;
use recuse_service::requests::objections::{ChangeKind, SyncMode, Synced, sync};
use recuse_service::settings::SettingsChange;
use recuse_store::Store;

use super::database::operator;
use super::host::Host;
use super::table_flags;

const MAX_SHOWN_CHANGES: usize = 50;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make a source's objections exactly the rows of a file
    #[command(after_help = examples!("objections sync today.csv --source helpdesk"))]
    Sync(Box<SyncOptions>),
    /// Say whether later fits and audits may use the labels of those who object
    #[command(after_help = examples!("objections labels exclude"))]
    Labels { choice: Labels },
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Labels {
    Exclude,
    Include,
}

#[derive(clap::Args)]
pub struct SyncOptions {
    /// A table of user_id,attribute[,received_at][,reference]
    file: PathBuf,
    /// Where the objections come from; those of other sources stay as they are
    #[arg(long, default_value = "default", value_name = "NAME")]
    source: Name,
    /// Only show what it would do
    #[arg(long)]
    dry_run: bool,
    /// Also take a file that removes most of the source's objections, or whose ids look damaged
    #[arg(long)]
    force: bool,
    /// Refuse the file unless the source is still at the version that a dry run gave
    #[arg(long, value_name = "N")]
    if_version: Option<i64>,
    /// Print the counts and every change as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten, next_help_heading = "Reading the table")]
    table: table_flags::Objections,
}

pub async fn run(host: &dyn Host, store: &Store, command: Command) -> Result<()> {
    match command {
        Command::Sync(options) => {
            let (objections, notes) = ObjectionTable::from(options.table).read(&options.file, &host.progress())?;
            let mode = SyncMode { dry_run: options.dry_run, force: options.force, if_version: options.if_version };
            let synced = sync(store, &operator(), &options.source, objections, mode).await?;
            let synced = Synced { notes, ..synced };
            match options.json {
                true => host.print_json(&synced),
                false => host.print(describe(&synced, &options.source, mode)),
            }
        }
        Command::Labels { choice } => {
            let exclude_objectors_labels = choice == Labels::Exclude;
            let change = SettingsChange {
                exclude_objectors_labels: Some(exclude_objectors_labels),
                ..SettingsChange::default()
            };
            change.store(store, &operator()).await?;
            let verb = if exclude_objectors_labels { "leave out" } else { "use" };
            host.print(format!(
                "Later fits {verb} the labels of those who object. The modules that are there stay as they are."
            ))
        }
    }
}

fn describe(synced: &Synced, source: &Name, mode: SyncMode) -> String {
    let Synced { added, removed, unchanged, unknown_users, unknown_examples, .. } = synced;
    let refiled = if synced.refiled > 0 { format!(", of which {} refiled", synced.refiled) } else { String::new() };
    let start = if mode.dry_run { "A dry run, which changed nothing" } else { "Synced" };
    let mut lines = vec![format!("{start}: {added} added, {removed} removed, {unchanged} unchanged{refiled}.")];
    if synced.version == 0 {
        lines.push(format!("The source `{source}` is new."));
    } else if mode.dry_run {
        lines.push(format!("To apply exactly this, pass --if-version {}.", synced.version));
    }
    let ended = synced.changes.iter().filter(|change| change.kind == ChangeKind::Removed).take(MAX_SHOWN_CHANGES);
    lines.extend(ended.map(|change| {
        let user = change.user.as_ref().map_or("a deleted user".into(), |user| format!("{:?}", user.as_str()));
        format!("  The objection of {user} to `{}` ends.", change.attribute)
    }));
    if *removed > MAX_SHOWN_CHANGES {
        lines.push(format!("  So do {} more, which --json lists.", removed - MAX_SHOWN_CHANGES));
    }
    if *unknown_users > 0 {
        let examples = unknown_examples.iter().map(|id| id.as_str()).collect_vec();
        lines.push(format!(
            "{unknown_users} of the ids are not known, such as {examples:?}. They are covered if they come."
        ));
    }
    if !mode.force {
        lines.extend(synced.doubts.iter().map(|doubt| format!("The sync needs --force, since {doubt}.")));
    }
    lines.extend(synced.requests.iter().filter(|request| request.status.is_pending()).map(|request| {
        format!(
            "Those added for `{}` get the popular list until a worker has trained its module.",
            request.spec.attribute
        )
    }));
    lines.extend(synced.failures.iter().map(|(attribute, cause)| {
        format!("Those who object to `{attribute}` get the popular list until a later sync can erase it: {cause}.")
    }));
    lines.iter().chain(&synced.notes).unique().join("\n")
}
