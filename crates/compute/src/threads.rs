//! The bounded threads that all training and auditing runs on. Serving never uses them.

use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};

use recuse_core::error::{Code, Result};
use thread_priority::{ThreadPriority, set_current_thread_priority};

#[cfg(target_os = "linux")]
use super::affinity;

/// Of 0 to 99; on Linux, a nice value of 5. With the idle policy a busy machine would never finish an erasure.
const LOWER_PRIORITY: u8 = 35;

static GIVE_WAY: AtomicBool = AtomicBool::new(false);
/// Whether a list has been served since `affinity` last looked.
static ANSWERED: AtomicBool = AtomicBool::new(false);

pub fn note_answer() {
    // Reading first keeps the cores from taking the cache line from each other.
    if !ANSWERED.load(Ordering::Relaxed) {
        ANSWERED.store(true, Ordering::Relaxed);
    }
}

/// Starts the pool; `None` takes one thread per core. With `give_way`, it runs at a lower priority,
/// and leaves a core to the answers.
///
/// libtorch gets one thread per task and rayon spreads the tasks. The matrices are too small for
/// libtorch's own threads to pay, and this way a result does not depend on the number of cores.
pub fn start(threads: Option<NonZeroUsize>, give_way: bool) -> Result<()> {
    GIVE_WAY.store(give_way, Ordering::Relaxed);
    #[cfg(target_os = "linux")]
    if give_way {
        affinity::watch(&ANSWERED);
    }
    rayon::ThreadPoolBuilder::new()
        .num_threads(threads.map_or(0, usize::from))
        .thread_name(|index| format!("compute-{index}"))
        .start_handler(|_| {
            enter();
            #[cfg(target_os = "linux")]
            affinity::enrol();
        })
        .build_global()
        .map_err(|cause| Code::Internal.because(format!("cannot start the compute threads: {cause}")))
}

/// Keeps libtorch to the calling thread. Its libraries hold that setting for each thread.
pub fn confine_libtorch() {
    tch::set_num_threads(1);
}

fn enter() {
    confine_libtorch();
    if GIVE_WAY.load(Ordering::Relaxed)
        && let Ok(lower) = LOWER_PRIORITY.try_into()
        && let Err(cause) = set_current_thread_priority(ThreadPriority::Crossplatform(lower))
    {
        tracing::debug!(%cause, "training keeps its normal priority");
    }
}

/// Runs `work` once for each of the pool's threads, in a pool of one thread of its own. So no run
/// borrows another's core, or is held up by taking on another's tasks.
pub fn on_each_core<T: Send>(work: impl Fn() -> T + Sync) -> Vec<T> {
    let lane = || {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1).start_handler(|_| enter()).build();
        pool.expect("a thread can be started").install(&work)
    };
    std::thread::scope(|scope| {
        let lanes: Vec<_> = (0..rayon::current_num_threads()).map(|_| scope.spawn(lane)).collect();
        lanes.into_iter().map(|lane| lane.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
    })
}

/// libtorch's own words, without tch's `unwrap` around them or the C++ stack trace after them.
fn cause_of(panic: &str) -> &str {
    let message = panic.split_once("Torch(\"").map_or(panic, |(_, inner)| inner.trim_end_matches("\")"));
    let first_line = message.split("\\n").next().and_then(|line| line.lines().next()).unwrap_or_default();
    first_line.trim_start_matches("called `Result::unwrap()` on an `Err` value: ")
}

/// Starts `work` and returns at once. tch panics on a C++ error, so a panic becomes an error.
///
/// It gets a thread of its own, and only its parallel parts go to the pool. In the pool, a short
/// job that waited for one of its parts could pick up a long job and be stuck behind it.
pub fn spawn<T>(work: impl FnOnce() -> Result<T> + Send + 'static, done: impl FnOnce(Result<T>) + Send + 'static) {
    std::thread::spawn(move || {
        enter();
        done(catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
            let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            Err(Code::TrainingFailed
                .because(format!("the computation failed: {}", message.map_or("no message", cause_of))))
        }));
    });
}
