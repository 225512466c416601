//! The rules of the service, by subject. Every change to what is served passes through here.
//!
//! The edges, HTTP and the command line, check their input and call one thing in this crate.

mod build_guard;
pub mod compute;
pub mod data;
pub mod evidence;
pub mod keys;
pub mod models;
mod modules;
pub mod queue;
pub mod requests;
pub mod rollouts;
pub mod serving;
pub mod settings;
pub mod stored_model;
pub mod trace;
pub mod worker;
