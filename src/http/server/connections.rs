//! Accepts connections, and closes those that stay silent, so that they cannot use up the file descriptors.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::serve::Listener;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

/// A new connection must send something within this time.
const FIRST_BYTE_TIMEOUT: Duration = Duration::from_secs(5);
/// File descriptors reserved for the database, the log and the runtime.
const SPARE_FILES: u64 = 64;
const MAX_CONNECTIONS: u64 = 1 << 20;

/// Serves until `stopping`, then drains the requests in flight. A request's headers must be complete within
/// `idle` of the answer before.
pub async fn serve(mut listener: TcpListener, router: Router, idle: Duration, stopping: CancellationToken) {
    let capacity = raise_file_limit().saturating_sub(SPARE_FILES).clamp(1, MAX_CONNECTIONS) as u32;
    let room = Arc::new(Semaphore::new(capacity as usize));
    let accept_forever = async {
        loop {
            let place = room.clone().acquire_owned().await;
            let (stream, _) = Listener::accept(&mut listener).await;
            let conversation = converse(stream, router.clone(), idle, stopping.clone());
            tokio::spawn(async move {
                conversation.await;
                drop(place);
            });
        }
    };
    stopping.run_until_cancelled(accept_forever).await;

    drop(listener);
    drop(room.acquire_many(capacity).await);
}

/// Raises the soft limit on open files to the hard one, and returns the limit that then holds.
fn raise_file_limit() -> u64 {
    let Rlimit { maximum, .. } = getrlimit(Resource::Nofile);
    if let Err(cause) = setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum }) {
        tracing::debug!(%cause, "the limit on open files stays as it is");
    }
    getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX)
}

/// Serves one connection until it closes or drains. Connection errors are ignored.
async fn converse(stream: TcpStream, router: Router, idle: Duration, stopping: CancellationToken) {
    let mut first_byte = [0];
    let spoke = timeout(FIRST_BYTE_TIMEOUT.min(idle), stream.peek(&mut first_byte));
    if !matches!(stopping.run_until_cancelled(spoke).await, Some(Ok(Ok(1)))) {
        return;
    }
    let _ = stream.set_nodelay(true);

    let mut settings = http1::Builder::new();
    settings.timer(TokioTimer::new()).header_read_timeout(idle);
    let mut connection =
        std::pin::pin!(settings.serve_connection(TokioIo::new(stream), TowerToHyperService::new(router)));
    // A child token has a lock of its own, which no other connection contends for.
    if stopping.child_token().run_until_cancelled(&mut connection).await.is_none() {
        connection.as_mut().graceful_shutdown();
        let _ = connection.await;
    }
}
