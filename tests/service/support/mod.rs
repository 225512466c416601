mod database;
mod deployment;
mod fragile;
mod in_process;
mod json;
mod labels;
mod obstacle;
mod relay;
mod server;
mod specification;

pub use database::Kind;
pub use deployment::Deployment;
pub use fragile::FragileDatabase;
pub use json::{assert_stops_linear_attacker, number, present};
pub use labels::drop_audit_labels;
pub use relay::Relay;
pub use server::{Answer, PATIENCE, REQUESTS, Server, client, eventually, item_ids, path_of, rollout_path};
pub use specification::operations;
