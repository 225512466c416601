//! The command line. Results go to stdout; progress bars and logs go to stderr.
//!
//! This file has the grammar, and hands each command to the file of its name. `database`, `table_flags` and `model_files` are
//! flags that several share. A command prints through its `host`, so that a test can run it in its own process.

/// The end of a command's help.
macro_rules! examples {
    ($($line:literal),*) => { concat!("Examples:", $("\n  recuse ", $line),*) };
}

mod audit;
mod bench;
mod choices;
mod database;
mod demo;
mod experiment;
mod export;
mod fetch;
mod generate;
mod host;
mod import;
mod import_model;
mod keys;
mod ledger;
mod model_files;
mod objections;
mod output;
mod report;
mod serve;
mod signals;
mod table_flags;
mod train;
mod users;
mod verify;

use std::io::IsTerminal;
use std::num::NonZeroUsize;
use std::pin::Pin;
use std::process::ExitCode;

use clap::parser::ValueSource;
use clap::{ArgMatches, CommandFactory, FromArgMatches, Parser, Subcommand};
use database::Database;
use host::Process;
use recuse_compute::{choose_device, threads};
use recuse_core::error::{Code, Result};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

pub use host::Host;

fn version() -> &'static str {
    let libtorch = env!("RECUSE_LIBTORCH_VERSION");
    format!("{} (stored format {}, libtorch {libtorch})", env!("CARGO_PKG_VERSION"), recuse_store::FORMAT).leak()
}

/// A recommendation service that can be told to stop using a personal attribute.
#[derive(Parser)]
#[command(version = version(), after_help = examples!("demo", "fetch ml-100k", "serve --data ml-100k/", "help train"))]
struct Cli {
    #[command(subcommand)]
    command: Command,

    #[command(flatten)]
    database: Database,

    /// Threads for training and auditing [default: one for each core]
    #[arg(long, global = true, env = "RECUSE_THREADS", value_name = "N")]
    threads: Option<NonZeroUsize>,

    /// Where libtorch trains and audits: cpu, cuda or cuda:N
    #[arg(long, global = true, env = "RECUSE_DEVICE", default_value = "cpu", value_name = "NAME")]
    device: String,

    /// What to log; `info,recuse=debug` adds a line for every read
    #[arg(long, global = true, env = "RECUSE_LOG", default_value = "info,sqlx=error", value_name = "FILTER")]
    log: Targets,

    /// Write logs as JSON lines
    #[arg(long, global = true, env = "RECUSE_LOG_JSON", value_parser = clap::builder::BoolishValueParser::new())]
    log_json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Serve the HTTP API and the dashboard, and run the jobs
    #[command(after_help = examples!("serve --data ml-1m/", "serve --listen 0.0.0.0:8080 --no-jobs    # with RECUSE_ADMIN_KEY set"))]
    Serve(serve::Options),
    /// Serve generated data from a scratch database, or with --database-url from one that is kept
    #[command(after_help = examples!("demo", "demo --listen 127.0.0.1:9000 --database-url demo.db"))]
    Demo(serve::Listening),
    /// Download a MovieLens data set from GroupLens
    #[command(after_help = examples!("fetch ml-100k", "fetch ml-1m --into data/ --accept-terms"))]
    Fetch(fetch::Options),
    /// Load interactions, labels and items
    #[command(after_help = examples!(
        "import ml-1m/",
        "import interactions.csv --users users.csv --bins age=35,46 --missing age=-1",
        "import orders.parquet --user-column customer --item-column sku --min-rating 4"
    ))]
    Import(import::Options),
    /// Train a model, and serve it with every attribute in force erased
    #[command(after_help = examples!("train", "train --model sasrec --dimensions 128", "train --dp-epsilon 4 --dp-mechanism randomised-response --no-activate"))]
    Train(train::Options),
    /// The same for a model that was trained elsewhere
    #[command(after_help = examples!(
        "import-model --user-vectors users.csv --item-vectors items.csv --holdout test.csv",
        "import-model --user-vectors als.npz --item-vectors als.npz --user-ids users.txt --item-ids items.txt"
    ))]
    ImportModel(import_model::Options),
    /// Write the vectors as they are served, or the erasers, with a manifest
    #[command(after_help = examples!("export --user-vectors users.npy --item-vectors items.npy", "export --user-vectors changed.csv --since 412", "export --eraser eraser/"))]
    Export(export::Options),
    /// Measure what your own vectors give away, and fit an eraser, without a database
    #[command(after_help = examples!(
        "audit --user-vectors users.npy --user-ids users.txt --users labels.csv --attribute gender",
        "audit --user-vectors users.csv --users labels.csv --attribute age --strength 0.3,1,3 --out audit/",
        "audit --user-vectors users.csv --users labels.csv --attribute gender --item-vectors items.csv --interactions train.csv"
    ))]
    Audit(audit::Options),
    /// Print the evidence for an auditor, as one HTML page
    #[command(after_help = examples!("report > report.html", "report --user 42 --json"))]
    Report(report::Options),
    /// Keep objections in step with a file
    #[command(subcommand, after_help = examples!("objections sync today.csv --source helpdesk --dry-run", "objections labels exclude"))]
    Objections(objections::Command),
    /// Answer a person's request for access
    #[command(subcommand, after_help = examples!("users disclose 42 --html > data.html"))]
    Users(users::Command),
    /// Create, list and revoke named keys
    #[command(subcommand, after_help = examples!("keys create shop --role serve --max-depth 20", "keys list", "keys revoke shop"))]
    Keys(keys::Command),
    /// Check that the event log is whole, and that the records agree with it
    #[command(after_help = examples!("verify", "verify --head 9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08"))]
    Verify(verify::Options),
    /// Keep the requests, deletions and keys that a restore from a backup must not undo
    #[command(subcommand, after_help = examples!("ledger export ledger.json", "ledger replay ledger.json"))]
    Ledger(ledger::Command),
    /// Create the tables, or bring them up to date; every other command does so too if it may
    #[command(after_help = examples!("migrate --database-url postgres://owner@localhost/shop --schema recuse"))]
    Migrate,
    /// Run jobs, without serving
    #[command(after_help = examples!("worker", "worker --probes 0.0.0.0:8080"))]
    Worker(serve::WorkerOptions),
    /// Run a study on files, without a database
    #[command(subcommand, after_help = examples!("experiment unlearning ml-100k/", "experiment privacy ml-100k/"))]
    Experiment(experiment::Command),
    /// Write generated data as plain tables
    #[command(after_help = examples!("generate data/ --users 100000 --items 5000"))]
    Generate(generate::Options),
    /// Time the active model's lists, without HTTP
    #[command(after_help = examples!("bench --seconds 5"))]
    Bench(bench::Options),
    /// Print the API's OpenAPI specification
    #[command(after_help = examples!("openapi > openapi.yaml"))]
    Openapi,
    /// Print the completions for a shell
    #[command(after_help = examples!("completions bash > ~/.local/share/bash-completion/completions/recuse"))]
    Completions { shell: clap_complete::Shell },
}

impl Cli {
    fn of(arguments: &ArgMatches) -> Result<Self> {
        let mut cli =
            Self::from_arg_matches(arguments).map_err(|cause| Code::InvalidParameter.because(cause.to_string()))?;
        cli.database.is_from_flag = arguments.value_source("url") == Some(ValueSource::CommandLine);
        Ok(cli)
    }
}

/// Runs the command that the process's arguments name.
pub fn run() -> ExitCode {
    match Cli::of(&command_line().get_matches()).and_then(start) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn start(cli: Cli) -> Result<()> {
    cli.database.prepare_environment();
    let lines = tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false);
    let lines = match cli.log_json {
        true => lines.json().boxed(),
        false => lines.with_ansi(std::io::stderr().is_terminal()).boxed(),
    };
    tracing_subscriber::registry().with(lines).with(cli.log.clone()).init();

    signals::exit_on_signal()?;
    choose_device(&cli.device)?;
    threads::start(cli.threads, matches!(cli.command, Command::Serve(_) | Command::Demo(_)))?;
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .enable_all()
        .on_thread_start(threads::confine_libtorch)
        .build()
        .map_err(|cause| Code::Internal.because(format!("cannot start: {cause}")))?;
    runtime.block_on(dispatch(cli, &Process))
}

/// The grammar of the command line.
pub fn command_line() -> clap::Command {
    Cli::command()
}

/// Runs a command that [`command_line`] has parsed. The flags for the log, the device and the threads are the process's, and do nothing here.
///
/// The future is boxed, since a caller in another crate would otherwise compile every command again.
pub fn execute<'a>(arguments: &ArgMatches, host: &'a dyn Host) -> Pin<Box<dyn Future<Output = Result<()>> + 'a>> {
    let cli = Cli::of(arguments);
    Box::pin(async move { dispatch(cli?, host).await })
}

async fn dispatch(cli: Cli, host: &dyn Host) -> Result<()> {
    let database = &cli.database;
    match cli.command {
        Command::Serve(options) => serve::run(host, database, options).await,
        Command::Demo(listening) => demo::run(host, database, listening).await,
        Command::Import(options) => database.with(async |store| import::run(host, store, options).await).await,
        Command::Train(options) => database.with(async |store| train::run(host, store, options).await).await,
        Command::Report(options) => database.with(async |store| report::run(host, store, options).await).await,
        Command::ImportModel(options) => {
            database.with(async |store| import_model::run(host, store, options).await).await
        }
        Command::Export(options) => database.with(async |store| export::run(host, store, options).await).await,
        Command::Bench(options) => database.with(async |store| bench::run(host, store, options).await).await,
        Command::Worker(options) => database.with(async |store| serve::work(host, store, options).await).await,
        Command::Objections(command) => database.with(async |store| objections::run(host, store, command).await).await,
        Command::Users(command) => database.with(async |store| users::run(host, store, command).await).await,
        Command::Keys(command) => database.with(async |store| keys::run(host, store, command).await).await,
        Command::Ledger(command) => database.with(async |store| ledger::run(host, store, command).await).await,
        Command::Verify(options) => database.with(async |store| verify::run(host, store, options).await).await,
        Command::Audit(options) => audit::run(host, options).await,
        Command::Migrate => database.with(async |_| host.print("The database is up to date.")).await,
        Command::Fetch(options) => fetch::run(host, options),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "recuse", &mut script);
            host.print(String::from_utf8_lossy(&script))
        }
        Command::Experiment(study) => experiment::run(host, study).await,
        Command::Generate(options) => generate::run(&options),
        Command::Openapi => host.print(crate::http::SPECIFICATION.trim_end()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_has_examples_that_parse() {
        for command in Cli::command().get_subcommands().flat_map(|command| command.get_subcommands().chain([command])) {
            let examples = command.get_after_help().unwrap_or_else(|| panic!("{command} has no examples")).to_string();
            for line in examples.lines().skip(1).filter_map(|line| line.split(['>', '#']).next()) {
                assert!(
                    Cli::try_parse_from(line.split_whitespace()).is_ok() && line.contains(command.get_name()),
                    "{line}"
                );
            }
        }
    }
}
