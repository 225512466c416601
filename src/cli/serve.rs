use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use clap::builder::BoolishValueParser;
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use super::{import, output, train, with_store};
use crate::error::{Code, Result};
use crate::formats::Source;
use crate::http::{self, Keys, Metrics, Service};
use crate::jobs::Worker;
use crate::serving::Live;
use crate::store::Store;

/// After a signal, a client that stalls its request holds the process up for this long at most.
const DRAIN: Duration = Duration::from_secs(20);

#[derive(clap::Args)]
pub struct Listening {
    /// The address to listen on; anything but loopback needs the admin key
    #[arg(long, env = "RECUSE_LISTEN", default_value = "127.0.0.1:8080", value_name = "ADDRESS")]
    listen: SocketAddr,
    /// The bearer token that opens every route
    #[arg(long, env = "RECUSE_ADMIN_KEY", hide_env_values = true, value_name = "KEY")]
    admin_key: Option<String>,
    /// The bearer token that only gets recommendations
    #[arg(long, env = "RECUSE_READ_KEY", hide_env_values = true, value_name = "KEY")]
    read_key: Option<String>,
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

pub async fn run(url: &str, options: Options) -> Result<()> {
    serve(url, options.listening, options.data.map(Source::at), !options.no_jobs).await
}

pub async fn serve(url: &str, listening: Listening, first_data: Option<Source>, run_jobs: bool) -> Result<()> {
    let Listening { listen, admin_key, read_key } = listening;
    let keys = Keys::new(admin_key.as_deref(), read_key.as_deref(), listen.ip())?;
    // Bound before any training, so that a port that is taken is reported at once.
    let unusable =
        |cause| Code::InvalidParameter.because(format!("cannot listen on {listen}: {cause}; choose another --listen"));
    let listener = TcpListener::bind(listen).await.map_err(unusable)?;
    let address = listener.local_addr().map_err(unusable)?;

    with_store(url, async |store| {
        if let Some(source) = &first_data {
            fill(store, source).await?;
        }
        let (live, worker, stopping) = (Live::start(store.clone()).await?, Worker::new(store.clone()), on_signal()?);
        let metrics = Metrics::new(worker.durations())?;
        let service = Arc::new(Service { store: store.clone(), live, keys, metrics, stopping: stopping.clone() });
        let jobs = run_jobs.then(|| tokio::spawn(worker.run(stopping.clone())));
        output::print(format!("Listening on http://{address}"))?;
        if first_data.is_some() {
            output::print(calls_to_try(store, address, admin_key.is_some()).await?)?;
        }

        let drained = async {
            let server = axum::serve(listener, http::router(service));
            server.with_graceful_shutdown(stopping.clone().cancelled_owned()).await.map_err(unusable)?;
            match jobs {
                Some(jobs) => jobs.await.map_err(|cause| Code::Internal.because(format!("the worker failed: {cause}"))),
                None => Ok(()),
            }
        };
        let overdue = async {
            stopping.cancelled().await;
            tokio::time::sleep(DRAIN).await;
            tracing::warn!("stopping although some requests have not finished");
        };
        tokio::select! { outcome = drained => outcome, () = overdue => Ok(()) }
    })
    .await
}

pub async fn work(store: &Store) -> Result<()> {
    let stopping = on_signal()?;
    output::print("Waiting for jobs")?;
    Worker::new(store.clone()).run(stopping).await;
    Ok(())
}

async fn fill(store: &Store, source: &Source) -> Result<()> {
    let state = store.read().await?.state().await?;
    if state.model_version.is_some() {
        eprintln!("The database already has a model, so {} is not imported.", source.path.display());
        return Ok(());
    }
    eprintln!("{}", import::describe(&import::import(store, source).await?));
    eprintln!("{}", train::describe(&train::train(store, &train::Options::default()).await?));
    Ok(())
}

fn on_signal() -> Result<CancellationToken> {
    let token = CancellationToken::new();
    for kind in [SignalKind::terminate(), SignalKind::interrupt()] {
        let mut signals =
            signal(kind).map_err(|cause| Code::Internal.because(format!("cannot watch for signals: {cause}")))?;
        let token = token.clone();
        tokio::spawn(async move {
            signals.recv().await;
            tracing::info!("stopping");
            token.cancel();
        });
    }
    Ok(token)
}

async fn calls_to_try(store: &Store, address: SocketAddr, keyed: bool) -> Result<String> {
    let attributes = store.read().await?.attributes().await?;
    let attribute = if attributes.keys().any(|name| name.as_str() == "gender") { "gender" } else { "ATTRIBUTE" };
    let curl = if keyed { r#"curl -H "Authorization: Bearer $RECUSE_ADMIN_KEY""# } else { "curl" };
    Ok(format!(
        r#"
In another terminal, get a list, unlearn an attribute, and get the list again:

  {curl} http://{address}/v1/users/1/recommendations
  {curl} 'http://{address}/v1/unlearning-requests?wait=60' -H 'Content-Type: application/json' -d '{{"attribute": "{attribute}"}}'
  {curl} http://{address}/v1/users/1/recommendations

Open http://{address}/v1/report to read the audit. Then withdraw the request, by the id it was given:

  {curl} -X DELETE http://{address}/v1/unlearning-requests/ID
"#
    ))
}
