//! Runs the product's own commands in the test's process, where libtorch starts once and not for every command.

use std::path::{Path, PathBuf};
use std::sync::Once;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread::JoinHandle;

use clap::builder::{PathBufValueParser, TypedValueParser, ValueParser};
use recuse_compute::threads;
use recuse_core::error::Result;
use recuse_core::progress::Progress;
use tokio_util::sync::CancellationToken;

/// All the tests share these, and some hold one for as long as they please.
const COMPUTE_THREADS: usize = 8;

struct TestHost {
    lines: Sender<String>,
    stop: CancellationToken,
}

impl recuse::Host for TestHost {
    fn write_line(&self, line: &str) -> Result<()> {
        // A server's later lines have no reader.
        let _ = self.lines.send(format!("{line}\n"));
        Ok(())
    }

    fn progress(&self) -> Progress {
        Progress::default()
    }

    fn stop_signal(&self) -> Result<CancellationToken> {
        Ok(self.stop.clone())
    }
}

/// A command on a thread of its own.
pub struct Running {
    stop: CancellationToken,
    thread: JoinHandle<Result<(), String>>,
}

impl Running {
    /// Also returns the lines that it prints.
    pub fn start(line: &str, folder: &Path) -> (Self, Receiver<String>) {
        static COMPUTE: Once = Once::new();
        COMPUTE.call_once(|| threads::start(COMPUTE_THREADS.try_into().ok(), false).unwrap());

        let words = ["recuse"].into_iter().chain(line.split_whitespace());
        let arguments = as_if_in(folder, recuse::command_line()).try_get_matches_from(words);
        let (lines, printed) = channel();
        let stop = CancellationToken::new();
        let host = TestHost { lines, stop: stop.clone() };
        let thread = std::thread::spawn(move || {
            let arguments = arguments.map_err(|refusal| refusal.to_string())?;
            threads::confine_libtorch();
            let mut runtime = tokio::runtime::Builder::new_multi_thread();
            let runtime = runtime.enable_all().on_thread_start(threads::confine_libtorch).build().unwrap();
            let outcome = runtime.block_on(recuse::execute(&arguments, &host));
            runtime.shutdown_background();
            outcome.map_err(|error| error.to_string())
        });
        (Self { stop, thread }, printed)
    }

    /// Stops a server as SIGTERM would, and waits for the command's end.
    pub fn finish(self) -> Result<(), String> {
        self.stop.cancel();
        self.thread.join().unwrap_or_else(|_| Err("the command panicked".into()))
    }
}

/// A process has one working folder and one environment. So paths are joined to `folder`, and no variable is read.
fn as_if_in(folder: &Path, command: clap::Command) -> clap::Command {
    let adapt = |argument: clap::Arg| {
        let argument = argument.env(None::<&str>);
        if argument.get_value_parser().type_id() != ValueParser::path_buf().type_id() {
            return argument;
        }
        let folder = PathBuf::from(folder);
        argument.value_parser(PathBufValueParser::new().map(move |path| folder.join(path)))
    };
    command.mut_args(adapt).mut_subcommands(|subcommand| as_if_in(folder, subcommand))
}
