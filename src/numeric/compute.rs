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
        .start_handler(|_| confine_libtorch())
        .build_global()
        .map_err(|cause| Code::Internal.because(format!("cannot start the compute threads: {cause}")))
}

/// Keeps libtorch to the calling thread. Its libraries hold that setting for each thread.
pub fn confine_libtorch() {
    tch::set_num_threads(1);
}

/// Runs `work` once for each of the pool's threads, in a pool of one thread of its own. So no run
/// borrows another's core, or is held up by taking on another's tasks.
pub fn on_each_core<T: Send>(work: impl Fn() -> T + Sync) -> Vec<T> {
    let lane = || {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1).start_handler(|_| confine_libtorch()).build();
        pool.expect("a thread can be started").install(&work)
    };
    std::thread::scope(|scope| {
        let lanes: Vec<_> = (0..rayon::current_num_threads()).map(|_| scope.spawn(lane)).collect();
        lanes.into_iter().map(|lane| lane.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
    })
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
