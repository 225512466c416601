//! Everything that changes what is served.
//!
//! - [`requests`] files and withdraws. It runs on the caller's task and takes one commit.
//! - [`Worker`] runs queued jobs, one of each lane at a time.
//! - Whatever changes the model or the modules is a `Change`: `plan` reads what it needs, `build`
//!   computes aside on the compute threads, and `publish` checks and commits it all at once.

mod build;
pub mod foreign;
pub mod models;
mod plan;
mod publish;
pub mod requests;
#[cfg(test)]
mod tests;
mod worker;

pub use plan::load_classes;
pub use worker::{Worker, enqueue};

use crate::error::{Code, Result};
use crate::numeric::compute;

/// Awaits `work` on the compute threads.
pub async fn computed<T: Send + 'static>(work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
    let (sender, receiver) = tokio::sync::oneshot::channel();
    compute::spawn(work, |outcome| drop(sender.send(outcome)));
    receiver.await.map_err(|_| Code::Internal.because("the compute threads have stopped"))?
}
