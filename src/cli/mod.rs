//! The command line. Results go to stdout; progress bars and logs go to stderr.

mod demo;
mod experiment;
mod import;
mod output;
mod report;
mod serve;
mod train;

use std::io::IsTerminal;
use std::num::NonZeroUsize;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use tracing_subscriber::EnvFilter;

use crate::error::{Code, Result};
use crate::numeric::compute;
use crate::store::{Actor, Store};

/// A recommendation service that can be told to stop using a personal attribute.
#[derive(Parser)]
#[command(version, after_help = "To try it without any data of your own: recuse demo")]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// postgres://USER:PASSWORD@HOST/NAME, or the path of a SQLite file
    #[arg(
        long,
        global = true,
        env = "DATABASE_URL",
        hide_env_values = true,
        default_value = "recuse.db",
        value_name = "URL"
    )]
    database_url: String,

    /// Threads for training and auditing [default: one for each core]
    #[arg(long, global = true, env = "RECUSE_THREADS", value_name = "N")]
    threads: Option<NonZeroUsize>,

    /// What to log; `info,recuse=debug` adds a line for every read
    #[arg(long, global = true, env = "RECUSE_LOG", default_value = "info,sqlx=error", value_name = "FILTER")]
    log: String,

    /// Write logs as JSON lines
    #[arg(long, global = true, env = "RECUSE_LOG_JSON", value_parser = clap::builder::BoolishValueParser::new())]
    log_json: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Serve the HTTP API, and run its jobs
    Serve(serve::Options),
    /// Serve generated data from a scratch database
    Demo(serve::Listening),
    /// Load interactions, labels and items
    Import(import::Options),
    /// Train a model, and serve it with every attribute in force erased
    Train(train::Options),
    /// Print the evidence for an auditor, as one HTML page
    Report(report::Options),
    /// Run jobs, without serving
    Worker,
    /// Run a study on files, without a database
    #[command(subcommand)]
    Experiment(experiment::Command),
    /// Write generated data as plain tables
    Generate(demo::GenerateOptions),
    /// Print the API's OpenAPI specification
    Openapi,
}

/// Runs the command that the process's arguments name.
pub fn run() -> ExitCode {
    match start(Cli::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn start(cli: Cli) -> Result<()> {
    let filter =
        EnvFilter::try_new(&cli.log).map_err(|cause| Code::InvalidParameter.because(format!("--log: {cause}")))?;
    let logs = tracing_subscriber::fmt().with_env_filter(filter).with_writer(std::io::stderr).with_target(false);
    match cli.log_json {
        true => logs.json().init(),
        false => logs.with_ansi(std::io::stderr().is_terminal()).init(),
    }
    compute::start(cli.threads)?;
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .enable_all()
        .on_thread_start(compute::confine_libtorch)
        .build()
        .map_err(|cause| Code::Internal.because(format!("cannot start: {cause}")))?;
    let url = cli.database_url.as_str();
    runtime.block_on(async {
        match cli.command {
            Command::Serve(options) => serve::run(url, options).await,
            Command::Demo(listening) => demo::run(listening).await,
            Command::Import(options) => with_store(url, async |store| import::run(store, options).await).await,
            Command::Train(options) => with_store(url, async |store| train::run(store, options).await).await,
            Command::Report(options) => with_store(url, async |store| report::run(store, options).await).await,
            Command::Worker => with_store(url, serve::work).await,
            Command::Experiment(study) => experiment::run(study).await,
            Command::Generate(options) => demo::generate(&options),
            Command::Openapi => output::print(crate::http::specification().trim_end()),
        }
    })
}

async fn with_store(url: &str, work: impl AsyncFnOnce(&Store) -> Result<()>) -> Result<()> {
    let store = Store::open(url).await?;
    let outcome = work(&store).await;
    store.close().await;
    outcome
}

fn operator() -> Actor {
    Actor("command_line".into())
}
