//! The HTTP API. Handlers check their input, call one thing below them, and shape the answer.

mod access;
mod access_keys;
mod admission;
mod answer;
mod caller;
mod connections;
mod data;
mod erase;
mod extract;
mod items;
mod jobs;
mod keys;
mod listing;
mod metrics;
mod models;
mod modules;
mod objections;
#[cfg(test)]
mod openapi;
mod pages;
mod probes;
mod problem;
mod recommendations;
mod records;
mod requests;
mod router;
mod routes;
mod state;
mod waiting;
pub mod wire;

pub use admission::Admission;
pub use connections::serve;
pub use keys::Keys;
pub use metrics::Metrics;
pub use probes::SPECIFICATION;
pub use router::{router, worker_router};
pub use state::AppState;
