//! A recommendation service that can be told to stop using a personal attribute.
//!
//! The product's interfaces are its command line and its HTTP API. This library exists so that the
//! binary stays thin, and offers only [`run`].

// Edges.
mod cli;
mod http;
// The service. Every change to what is served passes through it.
mod edits;
mod jobs;
mod own_model;
mod report;
mod serving;
mod stored_model;

pub use cli::run;
