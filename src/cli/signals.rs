//! SIGTERM and Ctrl-C. They need handlers even to end the process, since the first process of a container ignores them otherwise.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use recuse_core::error::{Code, Error, Result};
use signal_hook::consts::{SIGINT, SIGTERM};
use tokio::signal::unix::signal;
use tokio_util::sync::CancellationToken;

const SIGNALS: [i32; 2] = [SIGTERM, SIGINT];
/// A shell reports a process that a signal ended as this plus the signal's number.
const SIGNAL_EXIT_BASE: i32 = 128;

static EXIT_AT_ONCE: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| Arc::new(true.into()));

/// Whatever has not been committed by then leaves no trace.
pub fn exit_on_signal() -> Result<()> {
    for number in SIGNALS {
        signal_hook::flag::register_conditional_shutdown(number, SIGNAL_EXIT_BASE + number, EXIT_AT_ONCE.clone())
            .map_err(cannot_watch)?;
    }
    Ok(())
}

/// From now on a signal only cancels the token.
pub fn drain_on_signal() -> Result<CancellationToken> {
    let token = CancellationToken::new();
    for number in SIGNALS {
        let mut signals = signal(number.into()).map_err(cannot_watch)?;
        let token = token.clone();
        tokio::spawn(async move {
            signals.recv().await;
            tracing::info!("stopping");
            token.cancel();
        });
    }
    EXIT_AT_ONCE.store(false, Ordering::SeqCst);
    Ok(token)
}

fn cannot_watch(cause: std::io::Error) -> Error {
    Code::Internal.because(format!("cannot watch for signals: {cause}"))
}
