//! What a command runs in: the process, or a test.

use std::fmt::Display;
use std::io::{ErrorKind, Write};

use recuse_core::error::{Code, Result};
use recuse_core::progress::Progress;
use recuse_core::text::printable;
use serde::Serialize;
use tokio_util::sync::CancellationToken;

use super::signals::drain_on_signal;

pub trait Host: Sync {
    /// Takes a line of a command's result.
    fn write_line(&self, line: &str) -> Result<()>;

    fn progress(&self) -> Progress;

    /// Called by a server or a worker once it has started. It drains and stops when the token is cancelled.
    fn stop_signal(&self) -> Result<CancellationToken>;
}

impl dyn Host + '_ {
    pub(super) fn print(&self, text: impl Display) -> Result<()> {
        self.write_line(&printable(&text.to_string()))
    }

    pub(super) fn print_json(&self, value: &impl Serialize) -> Result<()> {
        self.print(serde_json::to_string_pretty(value).expect("results have string keys"))
    }
}

pub struct Process;

impl Host for Process {
    /// A reader that has had enough, such as `head`, is no error.
    fn write_line(&self, line: &str) -> Result<()> {
        match writeln!(std::io::stdout(), "{line}") {
            Err(cause) if cause.kind() != ErrorKind::BrokenPipe => {
                Err(Code::Internal.because(format!("cannot print: {cause}")))
            }
            _ => Ok(()),
        }
    }

    fn progress(&self) -> Progress {
        Progress::visible()
    }

    fn stop_signal(&self) -> Result<CancellationToken> {
        drain_on_signal()
    }
}
