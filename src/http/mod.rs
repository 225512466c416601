//! The HTTP API. Handlers check their input, call one thing below them, and shape the answer.

mod access;
mod extract;
mod jobs;
mod metrics;
mod models;
mod modules;
mod openapi;
mod probes;
mod problem;
mod recommendations;
mod records;
mod requests;
mod router;
mod waiting;

pub use access::Keys;
pub use metrics::Metrics;
pub use router::{router, specification};
use tokio_util::sync::CancellationToken;

use crate::serving::Live;
use crate::store::Store;

/// What the handlers share.
pub struct Service {
    pub store: Store,
    pub live: Live,
    pub keys: Keys,
    pub metrics: Metrics,
    /// Cancelled when the server starts to drain.
    pub stopping: CancellationToken,
}

type Shared = axum::extract::State<std::sync::Arc<Service>>;
