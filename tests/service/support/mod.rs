mod database;
mod deployment;
mod server;
mod specification;

pub use database::Kind;
pub use deployment::Deployment;
pub use server::{Answer, REQUESTS, Server, path_of};
pub use specification::operations;
