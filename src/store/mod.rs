//! The database, which is the only truth. All SQL lives here, written once for PostgreSQL and SQLite.
//!
//! A [`Read`] sees one revision throughout. A [`Write`] holds the lock on the `state` row, so writes
//! are serial across all processes, and it raises the revision by one if it logs any event.

/// A query with its arguments bound in order.
macro_rules! sql {
    ($text:expr $(, $value:expr)* $(,)?) => { sqlx::query($text)$(.bind($value))* };
}

mod blobs;
mod catalogue;
mod columns;
mod connection;
mod coverage;
mod edits;
mod events;
mod import;
mod jobs;
mod labels;
mod models;
mod modules;
mod requests;
mod revision;
mod transaction;

pub use catalogue::Item;
pub use connection::Store;
pub use coverage::{CoverageChange, Protection, Removal};
pub use events::{Actor, Event, EventKind};
pub use import::ImportSummary;
pub use jobs::{Job, JobStatus, Lane, Lease, Task};
pub use labels::AttributeRecord;
pub use models::{ModelRecipe, ModelRecord};
pub use modules::{Combination, Lineup, ModuleRecord, NewModule};
pub use requests::{Ask, Failure, Fallback, Request, RequestFilter, RequestRecord, Scope, Status};
pub use revision::RevisionReader;
pub use transaction::{Commits, Page, Read, State, Window, Write};
