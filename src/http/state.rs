use std::sync::Arc;

use recuse_store::Store;
use tokio_util::sync::CancellationToken;

use super::admission::Admission;
use super::keys::Keys;
use super::metrics::Metrics;
use crate::edits::Clicks;
use crate::serving::{Drift, Live};

/// What the handlers share.
pub struct AppState {
    pub store: Store,
    pub live: Live,
    pub clicks: Clicks,
    pub drift: Drift,
    pub keys: Keys,
    pub admission: Admission,
    pub metrics: Metrics,
    /// Cancelled when the server starts to drain.
    pub stopping: CancellationToken,
}

pub type Shared = axum::extract::State<Arc<AppState>>;
