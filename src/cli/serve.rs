use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use clap::builder::BoolishValueParser;
use recuse_core::error::{Code, Error, Result};
use recuse_core::progress::Progress;
use recuse_core::text::printable;
use recuse_core::training::ModelKind;
use recuse_formats::Source;
use recuse_service::data::{self, Clicks, ImportMode};
use recuse_service::keys::KeyRing;
use recuse_service::serving::{Drift, Live};
use recuse_service::worker::Worker;
use recuse_store::Store;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use super::database::{Database, operator};
use super::host::Host;
use super::{import, train};
use crate::http::{self, Admission, AppState, Keys, Metrics, OwnKeys};

/// After a signal, a client or a database that stalls holds the process up for this long at most.
const DRAIN: Duration = Duration::from_secs(20);

/// Load balancers usually keep an idle connection for a minute.
const IDLE: Duration = Duration::from_secs(75);

#[derive(clap::Args)]
pub struct Listening {
    /// The address to listen on; anything but loopback needs a key
    #[arg(long, env = "RECUSE_LISTEN", default_value = "127.0.0.1:8080", value_name = "ADDRESS")]
    listen: SocketAddr,
    #[command(flatten)]
    own_keys: OwnKeys,
    /// How many API requests may be in hand at once; more get 429
    #[arg(long, env = "RECUSE_MAX_IN_FLIGHT", default_value_t = 2048, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_in_flight: u32,
    /// Close a connection that has sent no whole request for this long; keep it over your load balancer's
    #[arg(long, env = "RECUSE_IDLE_TIMEOUT", default_value_t = IDLE.as_secs(), value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..=86_400))]
    idle_timeout: u64,
    /// How many users' histories and vectors stay in memory; the others are read from the database when asked for
    #[arg(long, env = "RECUSE_USER_CACHE", default_value_t = 200_000, value_name = "N")]
    user_cache: usize,
    /// How long a list waits for the database before it falls back on the popular one
    #[arg(long, env = "RECUSE_DATABASE_TIMEOUT_MS", default_value_t = 3000, value_name = "MS", value_parser = clap::value_parser!(u64).range(1..=60_000))]
    database_timeout_ms: u64,
    /// Log a call that takes longer, with the time of each stage
    #[arg(long, env = "RECUSE_SLOW_CALL_MS", default_value_t = 500, value_name = "MS")]
    slow_call_ms: u64,
}

#[derive(clap::Args)]
pub struct WorkerOptions {
    /// Answer /healthz and /metrics on this address
    #[arg(long, env = "RECUSE_PROBES", value_name = "ADDRESS")]
    probes: Option<SocketAddr>,
}

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    listening: Listening,
    /// Import this and train on it first, if the database has no model yet
    #[arg(long, env = "RECUSE_DATA", value_name = "PATH")]
    data: Option<PathBuf>,
    /// Leave the jobs to `recuse worker`
    #[arg(long, env = "RECUSE_NO_JOBS", value_parser = BoolishValueParser::new())]
    no_jobs: bool,
}

pub struct Setup {
    /// To import and train on, if the database has no model yet.
    pub first_data: Option<Source>,
    /// The model to train on it. `None` chooses by the data.
    pub first_model: Option<ModelKind>,
    pub runs_jobs: bool,
    pub is_demo: bool,
}

pub async fn run(host: &dyn Host, database: &Database, options: Options) -> Result<()> {
    let setup = Setup {
        first_data: options.data.map(Source::at),
        first_model: None,
        runs_jobs: !options.no_jobs,
        is_demo: false,
    };
    serve(host, database, options.listening, setup).await
}

pub async fn serve(
    host: &dyn Host,
    database: &Database,
    listening: Listening,
    Setup { first_data, first_model, runs_jobs, is_demo }: Setup,
) -> Result<()> {
    let Listening { listen, own_keys, max_in_flight, idle_timeout, user_cache, database_timeout_ms, slow_call_ms } =
        listening;
    let database_timeout = Duration::from_millis(database_timeout_ms);
    let keys = Keys::new(&own_keys, listen.ip())?;
    // Bound before any training, so that a port that is taken is reported at once.
    let (listener, address) = bind(listen).await?;

    database
        .with(async |store| {
            let named_keys = Arc::new(KeyRing::start(store, database_timeout).await?);
            keys.check_reach(&named_keys.latest())?;
            let needs_key = own_keys.admin_key.is_some() || !named_keys.latest().is_empty();
            if let Some(source) = &first_data {
                fill(store, source, first_model, &host.progress()).await?;
            }
            let live = Live::start(store.clone(), named_keys.clone(), user_cache).await?;
            let worker = Worker::new(store.clone());
            let stopping = host.stop_signal()?;
            let metrics = Metrics::new(runs_jobs.then(|| worker.durations()))?;
            let admission = Admission::new(max_in_flight);
            let state = Arc::new(AppState {
                store: store.clone(),
                clicks: Clicks::start(store.clone()),
                live,
                drift: Drift::default(),
                keys,
                named_keys,
                admission,
                metrics,
                slow_call: Duration::from_millis(slow_call_ms),
                is_demo,
                stopping: stopping.clone(),
            });
            let jobs = runs_jobs.then(|| tokio::spawn(worker.run(stopping.clone())));
            host.print(format!("Listening on http://{address}"))?;
            if first_data.is_some() {
                host.print(calls_to_try(store, address, needs_key).await?)?;
            }

            let drained = async {
                http::serve(listener, http::router(state), Duration::from_secs(idle_timeout), stopping.clone()).await;
                match jobs {
                    Some(jobs) => {
                        jobs.await.map_err(|cause| Code::Internal.because(format!("the worker failed: {cause}")))
                    }
                    None => Ok(()),
                }
            };
            tokio::select! { outcome = drained => outcome?, () = overdue(&stopping) => return Ok(()) }
            if let Ok(Err(error)) = tokio::time::timeout(DRAIN, store.vacuum()).await {
                tracing::warn!(%error, "deleted data may stay in the file until the next start");
            }
            Ok(())
        })
        .await
}

async fn overdue(stopping: &CancellationToken) {
    stopping.cancelled().await;
    tokio::time::sleep(DRAIN).await;
    tracing::warn!("stopping although some work has not finished");
}

fn unusable(address: SocketAddr, cause: std::io::Error) -> Error {
    Code::InvalidParameter
        .because(format!("cannot listen on {address}: {cause}; choose another with --listen or --probes"))
}

/// Also returns the address, whose port the system chooses if it was 0.
async fn bind(address: SocketAddr) -> Result<(TcpListener, SocketAddr)> {
    let listener = TcpListener::bind(address).await.map_err(|cause| unusable(address, cause))?;
    listener.local_addr().map(|bound| (listener, bound)).map_err(|cause| unusable(address, cause))
}

pub async fn work(host: &dyn Host, store: &Store, options: WorkerOptions) -> Result<()> {
    let stopping = host.stop_signal()?;
    let worker = Worker::new(store.clone());
    match options.probes {
        None => host.print("Waiting for jobs")?,
        Some(address) => {
            let (listener, address) = bind(address).await?;
            let router = http::worker_router(Metrics::new(Some(worker.durations()))?, store.clone());
            tokio::spawn(http::serve(listener, router, IDLE, stopping.clone()));
            host.print(format!("Listening on http://{address}"))?;
        }
    }
    tokio::select! { () = worker.run(stopping.clone()) => {}, () = overdue(&stopping) => {} }
    Ok(())
}

async fn fill(store: &Store, source: &Source, model: Option<ModelKind>, progress: &Progress) -> Result<()> {
    let state = store.read().await?.state().await?;
    if state.model_version.is_some() {
        eprintln!("The database already has a model, so --data is not imported.");
        return Ok(());
    }
    let imported = data::import(store, &operator(), source, ImportMode::Store, progress).await?;
    eprintln!("{}", printable(&import::describe(&imported)));
    eprintln!("{}", train::describe(&train::train(store, &train::Options::of(model), progress).await?));
    Ok(())
}

async fn calls_to_try(store: &Store, address: SocketAddr, keyed: bool) -> Result<String> {
    let mut read = store.read().await?;
    let attributes = read.attributes().await?.into_values().filter(|record| record.census.obstacle.is_none());
    // These go between quotes in a shell, and the user into a URL.
    let is_plain = |text: &str| text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    let attribute = attributes
        .map(|record| record.name.to_string())
        .filter(|name| is_plain(name))
        .min_by_key(|name| name != "gender");
    let user = read.first_user().await?.filter(|id| is_plain(id.as_str()));
    let attribute = attribute.as_deref().unwrap_or("ATTRIBUTE");
    let user = user.as_ref().map_or("USER", |id| id.as_str());
    let curl =
        if keyed { r#"curl -sS -w '\n' -H "Authorization: Bearer $RECUSE_ADMIN_KEY""# } else { r"curl -sS -w '\n'" };
    Ok(format!(
        r#"
The dashboard is at http://{address}/. Or paste these into another terminal. They get a list, unlearn {attribute},
get the list again, withdraw the request, and get the first list back:

  {curl} 'http://{address}/v1/users/{user}/recommendations?k=3'
  REQUEST=$({curl} -o /dev/null -D - 'http://{address}/v1/unlearning-requests?wait=120' -H 'Content-Type: application/json' -d '{{"attribute": "{attribute}"}}' | tr -d '\r' | sed -n 's/^location: //p')
  {curl} 'http://{address}/v1/users/{user}/recommendations?k=3'
  {curl} -o /dev/null -X DELETE "http://{address}$REQUEST"
  {curl} 'http://{address}/v1/users/{user}/recommendations?k=3'
"#
    ))
}
