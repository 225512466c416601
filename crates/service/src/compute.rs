use recuse_compute::threads;
use recuse_core::error::{Code, Result};

/// Awaits `work` on the compute threads.
pub async fn on_compute_thread<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    let (sender, receiver) = tokio::sync::oneshot::channel();
    threads::spawn(work, |outcome| drop(sender.send(outcome)));
    receiver.await.map_err(|_| Code::Internal.because("the compute threads have stopped"))?
}
