//! A recommendation service that can be told to stop using a personal attribute.
//!
//! The product's interfaces are its command line and its HTTP API. This library exists so that the
//! binary stays thin, and offers only [`run`].

// Edges.
mod cli;
#[cfg(feature = "fuzzing")]
#[doc(hidden)]
pub mod fuzzing;
mod http;
// Service.
mod experiments;
mod jobs;
mod report;
mod serving;
// Storage.
mod formats;
mod store;
// Core: no async, SQL or HTTP.
mod audit;
mod dataset;
mod erasure;
mod error;
mod models;
mod numeric;
mod privacy;
mod ranking;

pub use cli::run;
