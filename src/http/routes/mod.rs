//! The handlers. Each checks its input, calls one thing in the service, and shapes the answer.
//!
//! `table` gives each route its handler and its permission, and `openapi` makes the specification from the same table.
//! `listing` and `waiting` are options that several handlers share.

mod audits;

mod erase;
mod evidence;
mod interactions;
mod items;
mod jobs;
mod keys;
mod labels;
mod listing;
mod merges;
mod models;
mod modules;
mod objections;
#[cfg(all(test, feature = "openapi"))]
mod openapi;
mod pages;
mod people;
pub mod probes;
mod recommendations;
mod requests;
mod rollouts;
mod settings;
pub mod table;
mod waiting;
