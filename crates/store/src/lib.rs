//! The database, which is the only truth. All SQL lives here, written once for PostgreSQL and SQLite.
//!
//! It holds no rule about what may change: those are the service's.
//!
//! A [`ReadTransaction`] sees one revision throughout. A [`WriteTransaction`] holds the lock on the `state` row, so writes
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
mod deletions;
mod errors;
mod event_kinds;
mod events;
mod failure;
mod jobs;
mod labels;
mod merge;
mod migrations;
mod models;
mod modules;
mod paging;
mod removals;
mod requests;
mod revision;
mod transaction;

pub use catalogue::{Item, ItemVector, UserItems};
pub use connection::Store;
pub use coverage::{CoverageChange, Protection, Scope};
pub use event_kinds::{Actor, EventKind};
pub use events::{Event, Subject};
pub use failure::Failure;
pub use jobs::{Job, JobStatus, Lane, Lease, Task};
pub use labels::AttributeRecord;
pub use merge::MergeCounts;
pub use models::{ModelRecord, PrivacyRecord};
pub use modules::{ActiveModules, Combination, ModuleRecord, NewModule};
pub use paging::{Page, Window};
pub use removals::Removal;
pub use requests::{Fallback, Request, RequestFilter, RequestRecord, RequestSpec, Status};
pub use revision::RevisionReader;
pub use transaction::{ReadTransaction, State, WriteTransaction};
