//! The HTTP API and the dashboard.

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
