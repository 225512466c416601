//! The `recuse` command.

fn main() -> std::process::ExitCode {
    recuse::run()
}
