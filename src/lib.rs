//! A recommendation service that can be told to stop using a personal attribute.
//!
//! The product's interfaces are its command line and its HTTP API, and this crate holds those two edges. The binary
//! calls [`run`]. A test calls [`execute`], to run a command or the server in its own process.

mod cli;
mod http;

pub use cli::{Host, command_line, execute, run};
