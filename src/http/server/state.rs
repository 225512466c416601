use std::sync::Arc;
use std::time::Duration;

use recuse_core::dataset::UserId;
use recuse_core::error::Result;
use recuse_service::evidence::{Standing, label_warnings};
use recuse_store::Store;
use tokio_util::sync::CancellationToken;

use super::admission::Admission;
use super::metrics::Metrics;
use crate::http::auth::keys::Keys;
use recuse_service::data::Clicks;
use recuse_service::keys::KeyRing;
use recuse_service::serving::{Drift, Live};

/// What the handlers share.
pub struct AppState {
    pub store: Store,
    pub live: Live,
    pub clicks: Clicks,
    pub drift: Drift,
    pub keys: Keys,
    pub named_keys: Arc<KeyRing>,
    pub admission: Admission,
    pub metrics: Metrics,
    /// A call that takes longer is logged with its stages.
    pub slow_call: Duration,
    /// The database is a scratch one, with generated data.
    pub is_demo: bool,
    /// Cancelled when the server starts to drain.
    pub stopping: CancellationToken,
}

impl AppState {
    pub async fn standing(&self, user: UserId) -> Result<Standing> {
        let earlier = self.live.current().await;
        let mut read = self.store.read().await?;
        let snapshot = earlier.advance(&mut read).await?;
        Standing::of(&mut read, &snapshot, user).await
    }

    /// For the answer to a call that may have left an attribute in force with too few labels.
    pub async fn label_warnings(&self) -> Result<Vec<String>> {
        label_warnings(&self.store, &*self.live.current_or_latest().await).await
    }
}

pub type Shared = axum::extract::State<Arc<AppState>>;
