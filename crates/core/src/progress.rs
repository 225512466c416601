use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use indicatif::{MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};

use crate::error::{Code, Result};
use crate::text::printable;

/// Shows how far long work has got, and lets another thread stop it. The default shows nothing.
#[derive(Clone, Default)]
pub struct Progress {
    bars: Option<MultiProgress>,
    cancelled: Arc<AtomicBool>,
}

impl Progress {
    /// Draws bars on stderr, if that is a terminal.
    pub fn visible() -> Self {
        Self { bars: Some(MultiProgress::new()), ..Self::default() }
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    /// Long loops call this once a step.
    pub fn check(&self) -> Result<()> {
        match self.cancelled.load(Ordering::Relaxed) {
            true => Err(Code::Cancelled.because("the work was cancelled")),
            false => Ok(()),
        }
    }

    /// A bar that clears itself when dropped.
    pub fn bar(&self, title: impl Into<String>, length: usize) -> ProgressBar {
        let Some(bars) = &self.bars else { return ProgressBar::hidden() };
        let style = ProgressStyle::with_template("{prefix:24!} {bar:30} {percent:>3}% {elapsed:>4} {msg}")
            .expect("the template is valid");
        let bar = ProgressBar::new(length as u64).with_style(style).with_prefix(printable(&title.into()).into_owned());
        bars.add(bar.with_finish(ProgressFinish::AndClear))
    }
}
