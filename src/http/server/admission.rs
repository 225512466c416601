//! Admission control: bounds the requests in flight, and refuses the excess.

use std::num::NonZeroUsize;
use std::sync::Arc;

use axum::extract::Request;
use recuse_compute::threads;
use recuse_core::error::{Code, Result};
use recuse_service::trace::{Stage, Trace};
use tokio::sync::Semaphore;

use crate::http::auth::caller::Permission;

/// Up to this many nanoseconds, handing a scan to another thread would cost more than the scan.
const MAX_INLINE_NS: usize = 50_000;
/// More scans than cores, so that a few large batches cannot hold up every single list.
const SCANS_PER_CORE: usize = 4;
/// Reports and comparisons allowed at once. Each loads whole models.
const MAX_STUDIES: usize = 4;
const MAX_OBJECTIONS: usize = 1024;
/// Syncs in hand, and those of them whose list is in memory. The others wait with their bodies unread.
const MAX_SYNCS: usize = 64;
const MAX_SYNCS_AT_WORK: usize = 2;

#[derive(Clone, Copy, PartialEq)]
pub enum Traffic {
    /// A list, or an erased vector.
    Answer,
    /// An objection or a withdrawal.
    Objection,
    Sync,
    /// New interactions.
    Clicks,
    Other,
}

impl Traffic {
    pub fn of(request: &Request, permission: Permission) -> Self {
        let path = request.uri().path();
        match permission {
            Permission::Lists if !path.ends_with("/similar") => Self::Answer,
            Permission::Embeddings | Permission::Vectors => Self::Answer,
            Permission::Objections if path.starts_with("/v1/objections/") => Self::Sync,
            Permission::Objections if path != "/v1/audits" => Self::Objection,
            Permission::Interactions if path == "/v1/interactions" => Self::Clicks,
            _ => Self::Other,
        }
    }
}

pub struct Admission {
    requests: Semaphore,
    /// Caps all but the answers at half of `requests`, so that blocked writes leave room for lists.
    others: Semaphore,
    /// Apart from `requests`, so that no other load refuses an objection or a withdrawal.
    objections: Semaphore,
    syncs: Semaphore,
    syncs_at_work: Arc<Semaphore>,
    scans: Arc<Semaphore>,
    studies: Arc<Semaphore>,
}

impl Admission {
    pub fn new(max_requests: u32) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, NonZeroUsize::get);

        let [scans, studies] = [SCANS_PER_CORE * cores, MAX_STUDIES].map(|permits| Arc::new(Semaphore::new(permits)));
        let [requests, others] =
            [max_requests, max_requests.div_ceil(2)].map(|permits| Semaphore::new(permits as usize));
        Self {
            requests,
            others,
            objections: Semaphore::new(MAX_OBJECTIONS),
            syncs: Semaphore::new(MAX_SYNCS),
            syncs_at_work: Arc::new(Semaphore::new(MAX_SYNCS_AT_WORK)),
            scans,
            studies,
        }
    }

    /// Admits a request, or refuses it as overloaded. Returns its permits, which are released on drop.
    pub fn admit(&self, traffic: Traffic) -> Result<impl Send + use<'_>> {
        let own = match traffic {
            Traffic::Objection => Some((&self.objections, MAX_OBJECTIONS)),
            Traffic::Sync => Some((&self.syncs, MAX_SYNCS)),
            Traffic::Answer | Traffic::Clicks | Traffic::Other => None,
        };
        if let Some((permits, limit)) = own {
            let full = |_| Code::Overloaded.because(format!("this replica has {limit} such calls in hand"));
            return Ok((None, permits.try_acquire().map_err(full)?));
        }
        let full = |_| Code::Overloaded.because("this replica has as many requests in hand as --max-in-flight allows");
        let other = (traffic != Traffic::Answer).then(|| self.others.try_acquire()).transpose().map_err(full)?;
        Ok((other, self.requests.try_acquire().map_err(full)?))
    }

    /// Waits until a sync may read its list. Dropping the result lets the next one start.
    pub async fn sync_turn(&self) -> impl Send + use<> {
        self.syncs_at_work.clone().acquire_owned().await
    }

    /// Keeps a large scan off the async threads. `cost_ns` is its rough cost in nanoseconds.
    pub async fn scan<T: Send + 'static>(
        &self,
        cost_ns: usize,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T> {
        threads::note_answer();
        let _timer = Stage::Scan.start();
        if cost_ns <= MAX_INLINE_NS {
            return Ok(work());
        }
        let permit = self.scans.clone().acquire_owned().await;
        let work = Trace::carried_into(work);
        let scan = tokio::task::spawn_blocking(move || (work(), permit).0);
        scan.await.map_err(|_| Code::Internal.because("the list could not be scored; the server's log says why"))
    }

    /// Runs a report or comparison. It keeps its permit even if the caller hangs up, since the computation goes on.
    pub async fn study<T: Send + 'static>(&self, work: impl Future<Output = Result<T>> + Send + 'static) -> Result<T> {
        let busy = |_| {
            Code::Overloaded
                .because(format!("{MAX_STUDIES} reports, comparisons or rollouts' results are being made already"))
        };
        let permit = self.studies.clone().try_acquire_owned().map_err(busy)?;
        let study = tokio::spawn(async move { (work.await, permit).0 });
        study
            .await
            .map_err(|_| Code::Internal.because("the request could not be answered; the server's log says why"))?
    }
}
