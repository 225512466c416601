//! The database, which is the only truth. All SQL lives here, written once for PostgreSQL and SQLite.
//!
//! It holds no rule about what may change: those are the service's.
//!
//! A [`ReadTransaction`] sees one revision throughout. A [`WriteTransaction`] holds one of two locks, so edits
//! of the data are serial across all processes, and so are all other writes. Revisions commit in order.

/// A query with its arguments bound in order.
macro_rules! sql {
    ($text:expr $(, $value:expr)* $(,)?) => { sqlx::query($text)$(.bind($value))* };
}

/// The rows that changed after the revision `$1`. PostgreSQL takes a range to be narrow, so a kept plan uses the index.
macro_rules! changed_since {
    ($column:literal) => {
        concat!($column, " > $1 AND ", $column, " <= $1 + 4000000000000")
    };
}

/// A fixed order of the users that has nothing to do with when they came: multiples of the golden ratio.
macro_rules! shuffled_users {
    () => {
        "(user_key * 1327217885) % 2147483648"
    };
}

/// Microseconds since 1970.
macro_rules! postgres_clock {
    () => {
        "CAST(EXTRACT(EPOCH FROM clock_timestamp()) * 1000000 AS BIGINT)"
    };
}

mod access_keys;
mod blobs;
mod chain;

mod columns;
mod connection;
mod coverage;
mod deferred_clicks;
mod deletions;
mod dialect;
mod errors;
mod event_kinds;
mod events;
mod failure;
mod histories;
mod items;
mod jobs;
mod labels;
mod merge;
mod migrations;
mod models;
mod modules;
mod paging;
mod past_revisions;
mod popularity;
mod removals;
mod requests;
mod revision;
mod seals;
mod settings;
mod stored_history;
mod transaction;
mod user_vectors;
mod users;
mod verification;
mod write;

pub use access_keys::{AccessKey, Role};
pub use chain::ChainStart;
pub use settings::Settings;
pub use verification::Verification;

pub use connection::Store;
pub use coverage::{CoverageChange, Listing, Protection, Scope, SourceObjection};
pub use dialect::Schema;
pub use errors::storage_failures;
pub use event_kinds::{Actor, Event, EventKind, Subject};
pub use events::EventFilter;
pub use failure::Failure;
pub use items::{Item, ItemVector};
pub use jobs::{Job, JobStatus, Lane, Lease, Task};
pub use labels::{AttributeRecord, MAX_SAMPLED_LABELS};
pub use merge::{Merge, MergeCounts};
pub use models::{ModelRecord, NewModel, PrivacyRecord, StagedModel};
pub use modules::{ActiveModules, Combination, ModuleRecord, NewModule};
pub use paging::{Page, Period, Window};
pub use popularity::ItemPopularity;
pub use removals::Removal;
pub use requests::{Fallback, Request, RequestFilter, RequestRecord, RequestSpec, Status};
pub use revision::RevisionReader;
pub use transaction::{ReadTransaction, State};
pub use users::{ChangedUser, ListedUser, StoredUser};
pub use write::WriteTransaction;
