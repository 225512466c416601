//! The database, which is the only truth. All SQL lives here, written once for PostgreSQL and SQLite.
//!
//! It holds no rule about what may change: those are the service's.
//!
//! A [`ReadTransaction`] sees one revision throughout. A [`WriteTransaction`] takes locks, so edits of the data
//! are serial across all processes, and so are syncs, and all other writes. Revisions commit in order.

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

/// The digests of all the ids of a person, given one of them in an argument.
macro_rules! ids_of {
    ($argument:literal) => {
        concat!(
            "(SELECT CAST(",
            $argument,
            " AS TEXT) UNION SELECT digest FROM linked_ids WHERE person = (SELECT person FROM linked_ids WHERE digest = ",
            $argument,
            "))"
        )
    };
}

/// Whether the key of a row of `users` may be that of its person. A visitor's is not, once their user has a key.
macro_rules! may_lead {
    () => {
        "(counted_for IS NULL OR NOT EXISTS (SELECT 1 FROM users AS root WHERE root.digest = users.counted_for AND root.counted_for IS NULL))"
    };
}

/// A fixed pseudo-random order of the users, for sampling: a multiplicative hash by the golden ratio.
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
mod data;
mod db;
mod direct_reader;
mod failure;
mod idempotency;
mod jobs;
mod ledger;
mod log;
mod models;
mod requests;
mod rollouts;
mod settings;
mod store;
mod upgrade;

pub use access_keys::{AccessKey, Grant, Role};
pub use data::clicks::{ClickMark, NewClicks};
pub use data::corrections::{Correction, CorrectionRecord, Corrections};
pub use data::deletions::{Deletion, DeletionRecord, Dropped, ID_RETENTION};
pub use data::editor::{Appended, Editor};
pub use data::items::{Item, ItemVector};
pub use data::labels::{AttributeRecord, MAX_SAMPLED_LABELS};
pub use data::links::{LinkedId, PersonIds};
pub use data::logs::MAX_EVENTS;
pub use data::people::{PackedLogs, People, ServedModels, StoredPerson, StoredVector};
pub use data::placements::ItemPlace;
pub use data::popularity::ItemPopularity;
pub use data::retention::Expiring;
pub use data::users::{ListedUser, StampedId};
pub use db::address::environment_for;
pub use db::counters::Counter;
pub use db::dialect::Schema;
pub use db::errors::storage_failures;
pub use db::event::{Actor, Event, EventKind, Subject};
pub use db::paging::{Page, Period, Window};
pub use db::transaction::{ReadTransaction, State};
pub use db::write::WriteTransaction;
pub use direct_reader::DirectReader;
pub use failure::Failure;
pub use idempotency::Idempotency;
pub use jobs::{Job, JobStatus, Lane, Lease, Task};
pub use ledger::{Ledger, LedgerKey, LedgerMerge, LedgerRequest, LedgerUser};
pub use log::chain::ChainStart;
pub use log::events::EventFilter;
pub use log::verification::Verification;
pub use models::audits::{AuditRecord, NewestAudits};
pub use models::builds::BuildId;
pub use models::erasers::ModuleSet;
pub use models::modules::{ActiveModules, ModuleRecord, NewModule};
pub use models::versions::{Horizon, ModelRecord, NewModel, PrivacyRecord, StagedModel};
pub use requests::coverage::{CoverageChange, Listing, Protection, Scope, SourceObjection, SourceRecord};
pub use requests::filing::{NewRequest, StagedRequest};
pub use requests::kept::Cover;
pub use requests::lifecycle::{Fallback, Request, RequestFilter, RequestRecord, RequestSpec, Status};
pub use requests::objectors::ListedObjector;
pub use requests::removals::{Removal, StagedRemoval};
pub use requests::sets::AttributeSet;
pub use rollouts::{Rollout, RolloutEnding, RolloutStatus};
pub use settings::{DatedSettings, Days, Settings};
pub use store::Store;
pub use upgrade::FORMAT;
