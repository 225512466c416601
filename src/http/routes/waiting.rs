//! `?wait=SECONDS`: holds an answer back until the work is finished.

use std::time::Duration;

use recuse_core::error::{Code, Result};
use serde::Deserialize;
use tokio::time::{Instant, timeout_at};

use crate::http::server::state::AppState;

const MAX_SECONDS: f64 = 3600.0;
/// Another process may do the work, and its commits send no signal here.
const POLL: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Seconds(pub Duration);

impl TryFrom<String> for Seconds {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let seconds = text.parse().ok().filter(|seconds| (0.0..=MAX_SECONDS).contains(seconds));
        let duration = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        duration.map(Self).ok_or_else(|| format!("expected seconds from 0 to {MAX_SECONDS}, not {text:?}"))
    }
}

#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(deny_unknown_fields)]
pub struct Wait {
    /// Wait up to this many seconds for the work to finish.
    #[cfg_attr(feature = "openapi", param(value_type = Option<f64>, minimum = 0, maximum = 3600))]
    pub wait: Option<Seconds>,
}

impl Wait {
    /// For an activation or a rollout. It often needs no fit, and its caller then expects it to be over on return.
    pub fn or_a_minute(self) -> Self {
        Self { wait: self.wait.or(Some(Seconds(Duration::from_secs(60)))) }
    }

    /// Fetches until `finished`, the time is up or the server stops, and returns the last record.
    pub async fn until<T, F: Future<Output = Result<T>>>(
        &self,
        state: &AppState,
        fetch: impl Fn() -> F,
        finished: impl Fn(&T) -> bool,
    ) -> Result<T> {
        let deadline = Instant::now() + self.wait.map_or(Duration::ZERO, |seconds| seconds.0);
        let mut commits = state.store.commits();
        loop {
            let fetched = fetch().await;
            let over = Instant::now() >= deadline || state.stopping.is_cancelled();
            // The database may be back before the time is up.
            if over || fetched.as_ref().map_or_else(|error| error.code != Code::Unavailable, &finished) {
                return fetched;
            }
            // Either way it is time to look again.
            let _ = timeout_at(deadline.min(Instant::now() + POLL), commits.changed()).await;
        }
    }
}
