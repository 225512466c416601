use recuse_compute::threads;
use recuse_core::error::{Code, Result};

/// Awaits `work` on the compute threads.
pub async fn on_compute_thread<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    let (sender, receiver) = tokio::sync::oneshot::channel();
    threads::spawn(work, |outcome| drop(sender.send(outcome)));
    receiver.await.map_err(|_| Code::Internal.because("the compute threads have stopped"))?
}

/// Awaits `work` on a thread of its own, for work that computes for seconds between its queries.
/// On the runtime's threads it would hold up other calls. It goes on if the caller hangs up.
pub async fn aside<T: Send + 'static>(work: impl Future<Output = Result<T>> + Send + 'static) -> Result<T> {
    let runtime = tokio::runtime::Handle::current();
    let outcome = tokio::task::spawn_blocking(move || runtime.block_on(work)).await;
    outcome.map_err(|_| Code::Internal.because("the work could not be finished; the server's log says why"))?
}
