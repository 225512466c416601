//! The bounded pool that all training and auditing runs on. Serving never uses it.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::error::{Code, Result};

/// Starts the pool; `None` takes one thread per core.
///
/// libtorch gets one thread per task and rayon spreads the tasks. The matrices are too small for
/// libtorch's own threads to pay, and this way a result does not depend on the number of cores.
pub fn start(threads: Option<std::num::NonZeroUsize>) -> Result<()> {
    rayon::ThreadPoolBuilder::new()
        .num_threads(threads.map_or(0, usize::from))
        .thread_name(|index| format!("compute-{index}"))
        .start_handler(|_| tch::set_num_threads(1))
        .build_global()
        .map_err(|cause| Code::Internal.because(format!("cannot start the compute threads: {cause}")))
}

/// Runs `work` on the pool and returns at once. tch panics on a C++ error, so a panic becomes an error.
pub fn spawn<T>(work: impl FnOnce() -> Result<T> + Send + 'static, done: impl FnOnce(Result<T>) + Send + 'static) {
    rayon::spawn(move || {
        done(catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
            let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            let first_line = message.and_then(|text| text.split("\\n").next()?.lines().next());
            Err(Code::TrainingFailed.because(format!("the computation failed: {}", first_line.unwrap_or("no message"))))
        }));
    });
}
