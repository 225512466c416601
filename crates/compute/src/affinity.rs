//! Keeps the compute threads off one core for as long as this process is answering lists. Only Linux can do that.
//!
//! A lower priority is not enough: with every core busy, each thread that an answer passes through
//! waits for the end of a time slice, and the slowest answers take several times as long.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use rustix::thread::{CpuSet, Pid, gettid, sched_getaffinity, sched_setaffinity};

const PERIOD: Duration = Duration::from_millis(250);

static THREADS: Mutex<Vec<Pid>> = Mutex::new(Vec::new());

/// The calling thread must live as long as the process.
pub(super) fn enrol() {
    THREADS.lock().unwrap_or_else(PoisonError::into_inner).push(gettid());
}

/// `answered` is set by each answer, and cleared here.
pub(super) fn watch(answered: &'static AtomicBool) {
    std::thread::spawn(|| {
        let mut narrowed = false;
        loop {
            std::thread::sleep(PERIOD);
            if answered.swap(false, Relaxed) != narrowed {
                narrowed = !narrowed;
                confine(narrowed).unwrap_or_else(|cause| tracing::debug!(%cause, "training keeps the cores it has"));
            }
        }
    });
}

fn confine(spare_one: bool) -> rustix::io::Result<()> {
    let mut cores = sched_getaffinity(None)?;
    if let Some(first) = (0..CpuSet::MAX_CPU).find(|&core| cores.is_set(core))
        && spare_one
        && cores.count() > 1
    {
        cores.unset(first);
    }
    let threads = THREADS.lock().unwrap_or_else(PoisonError::into_inner);
    threads.iter().try_for_each(|&thread| sched_setaffinity(Some(thread), &cores))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_enrolled_thread_gives_up_one_core_but_never_its_last_and_gets_it_back() {
        enrol();
        let cores = || sched_getaffinity(None).unwrap().count();
        let all = cores();
        let orders = std::sync::mpsc::channel();
        let done = std::sync::mpsc::channel();
        std::thread::spawn(move || orders.1.iter().try_for_each(|spare_one| done.0.send(confine(spare_one))));
        for (spare_one, expected) in [(true, (all - 1).max(1)), (false, all)] {
            orders.0.send(spare_one).unwrap();
            assert_eq!((done.1.recv().unwrap(), cores()), (Ok(()), expected));
        }
    }
}
