//! The HTTP API and the dashboard.
//!
//! The `router` sends a call through `server`, which checks it with `auth`, to a handler in `routes`. That reads and writes the
//! types of `wire`.

mod auth;
mod dashboard;
mod router;
mod routes;
mod server;
pub mod wire;

pub use auth::keys::{Keys, OwnKeys};
pub use router::{router, worker_router};
pub use routes::probes::SPECIFICATION;
pub use server::admission::Admission;
pub use server::connections::serve;
pub use server::metrics::Metrics;
pub use server::state::AppState;
