//! What one call has spent on each stage, and where its lists came from, for the log and the metrics.
//!
//! The HTTP layer runs each call under a [`Trace`]. The code below it notes its part there without being handed anything,
//! and outside a call it notes nothing.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use recuse_core::error::Code;
use recuse_core::ranking::ListSource;
use strum::EnumCount;

#[derive(Clone, Copy, strum::EnumCount, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Stage {
    /// Waiting for the revision, the people, the keys or a commit of clicks.
    Database,
    /// From a history to a vector.
    Vector,
    Erasure,
    /// Waiting for a thread, scoring, ranking and writing the answer.
    Scan,
}

/// Why a list is the model's, or the popular one.
#[derive(Clone, Copy, PartialEq, strum::EnumCount, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Reason {
    /// The caller asked for the model's list, and got it.
    None,
    /// The caller asked for the popular list.
    Asked,
    NoVector,
    NoModel,
    ProfilingDisabled,
    ErasurePending,
    /// The database is out of reach, or the replica is catching up.
    Unavailable,
    Corrupt,
}

impl Reason {
    /// For someone who has no vector to serve, by the code of that failure.
    pub(crate) fn of_fallback(code: Code) -> Self {
        match code {
            Code::NoVector => Self::NoVector,
            Code::NoModel => Self::NoModel,
            Code::ProfilingDisabled => Self::ProfilingDisabled,
            Code::ErasurePending => Self::ErasurePending,
            Code::Corrupt => Self::Corrupt,
            _ => Self::Unavailable,
        }
    }

    pub fn source(self) -> ListSource {
        if self == Self::None { ListSource::Model } else { ListSource::Popular }
    }

    pub(crate) fn count_list(self) {
        note(|notes| notes.lists[self as usize] += 1);
    }
}

#[derive(Clone, Copy, Default)]
pub struct Notes {
    /// By [`Stage`]. No time counts for two of them.
    pub times: [Duration; Stage::COUNT],
    /// By [`Reason`].
    pub lists: [u64; Reason::COUNT],
}

#[derive(Clone, Default)]
pub struct Trace(Arc<Mutex<Notes>>);

tokio::task_local! {
    static TRACE: Trace;
}

fn note<T>(change: impl FnOnce(&mut Notes) -> T) -> Option<T> {
    TRACE.try_with(|trace| trace.with(change)).ok()
}

impl Trace {
    pub fn follow<F: Future>(&self, call: F) -> impl Future<Output = F::Output> + use<F> {
        TRACE.scope(self.clone(), call)
    }

    /// Makes `work` note its part in this call's trace, on whichever thread it runs.
    pub fn carried_into<T>(work: impl FnOnce() -> T) -> impl FnOnce() -> T {
        let trace = TRACE.try_with(Self::clone).unwrap_or_default();
        move || TRACE.sync_scope(trace, work)
    }

    pub fn notes(&self) -> Notes {
        self.with(|notes| *notes)
    }

    fn with<T>(&self, change: impl FnOnce(&mut Notes) -> T) -> T {
        change(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

/// Adds the time until it is dropped to its stage, less that of the stages which ran meanwhile.
pub struct Timer {
    stage: Stage,
    start: Instant,
    noted_before: Duration,
}

impl Stage {
    pub fn start(self) -> Timer {
        let noted_before = note(|notes| notes.times.iter().sum()).unwrap_or_default();
        Timer { stage: self, start: Instant::now(), noted_before }
    }

    pub(crate) fn time<T>(self, work: impl FnOnce() -> T) -> T {
        let _timer = self.start();
        work()
    }
}

impl Drop for Timer {
    fn drop(&mut self) {
        note(|notes| {
            let within = notes.times.iter().sum::<Duration>() - self.noted_before;
            notes.times[self.stage as usize] += self.start.elapsed().saturating_sub(within);
        });
    }
}
