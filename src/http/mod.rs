//! The HTTP API. Handlers check their input, call one thing below them, and shape the answer.

mod access;
mod admission;
mod data;
mod extract;
mod jobs;
mod listing;
mod metrics;
mod models;
mod modules;
mod openapi;
mod pages;
mod probes;
mod problem;
mod recommendations;
mod records;
mod requests;
mod router;
mod waiting;

pub use access::Keys;
pub use admission::Admission;
pub use metrics::Metrics;
pub use router::{router, specification, worker_router};
use tokio_util::sync::CancellationToken;

use crate::serving::Live;
use crate::store::Store;

/// What the handlers share.
pub struct Service {
    pub store: Store,
    pub live: Live,
    pub keys: Keys,
    pub admission: Admission,
    pub metrics: Metrics,
    /// Cancelled when the server starts to drain.
    pub stopping: CancellationToken,
}

type Shared = axum::extract::State<std::sync::Arc<Service>>;
